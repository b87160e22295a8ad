#pragma once

#include <absl/container/btree_map.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <utility>

#include "hazards/overlap.h"
#include "trace/index.h"
#include "trace/memory.h"

namespace traceanalyze {

// An access, as made by one operation.
struct Touch {
  const Access* access = nullptr;
  OpIndex op = kNone;
};

// Finds earlier touches by address, in one process. Ranges of about one length are kept together
// in order of their start, so that a search need look back no further than that length.
class AccessIndex {
 public:
  // Replaces the touch of the same range in the same `lane`, which must precede this one.
  void Add(Touch touch, uint64_t lane) {
    const MemoryRange& range = touch.access->range;
    by_length_[std::bit_ceil(range.end() - range.address)][{range, lane}] = touch;
  }

  // Calls `visit(touch, shared_bytes)` for each touch that overlaps `range`, and forgets those for
  // which it returns true.
  template <typename Visit>
  void VisitOverlapping(const MemoryRange& range, Visit visit) {
    for (auto& [length, touches] : by_length_) {
      const MemoryRange earliest = {range.address - std::min(range.address, length - 1), 0};
      auto at = touches.lower_bound({earliest, 0});
      while (at != touches.end() && at->first.first.address < range.end()) {
        const auto shared = FirstOverlap(at->first.first, range);
        at = shared && visit(at->second, *shared) ? touches.erase(at) : std::next(at);
      }
    }
  }

 private:
  std::map<uint64_t, absl::btree_map<std::pair<MemoryRange, uint64_t>, Touch>> by_length_;
};

}  // namespace traceanalyze
