#include "hazards/allocations.h"

namespace traceanalyze {

std::span<const Allocation> LiveAllocations::AdvanceTo(CallIndex call) {
  const std::vector<Allocation>& all = trace_.memory.allocations;
  present_ = call;
  const Index first = next_;
  for (; next_ < all.size() && all[next_].made_by <= call; ++next_) {
    const Allocation& made = all[next_];
    const ProcessIndex process = trace_.ProcessOf(trace_.calls[made.made_by]);
    const uint64_t end = made.address + made.bytes;
    auto old = by_end_.upper_bound({process, made.address});
    while (old != by_end_.end() && old->first.first == process && all[old->second].address < end) {
      old = by_end_.erase(old);
    }
    by_end_[{process, end}] = next_;
  }
  return std::span(all).subspan(first, next_ - first);
}

Index LiveAllocations::Holding(ProcessIndex process, uint64_t address) const {
  const auto found = by_end_.upper_bound({process, address});
  if (found == by_end_.end() || found->first.first != process) return kNone;
  const Allocation& allocation = trace_.memory.allocations[found->second];
  return allocation.address <= address && present_ < allocation.freed_by ? found->second : kNone;
}

}  // namespace traceanalyze
