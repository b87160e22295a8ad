#include "hazards/kernel_arguments.h"

#include <absl/container/btree_set.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>

#include "hazards/allocations.h"

namespace traceanalyze {
namespace {

// Which parts of each allocation were ever copied, and which were ever handed to a kernel.
class BufferUse {
 public:
  BufferUse(const Trace& trace, const CallWork& work) {
    LiveAllocations allocations(trace);
    for (CallIndex call = 0; call < trace.calls.size(); ++call) {
      allocations.AdvanceTo(call);
      const ProcessIndex process = trace.ProcessOf(trace.calls[call]);
      for (const OpIndex op : work.OpsOf(call)) {
        for (const Access& access : work.AccessesOf(op)) {
          const Buffer buffer = {process, allocations.Holding(process, access.range.address)};
          if (access.kind == AccessKind::kHanded) {
            handed_.insert({buffer, access.range.address});
          } else if (trace.ops[op].kind == OpKind::kCopy) {
            copied_.insert({buffer, access.range.address, access.range.end()});
          }
        }
      }
    }
  }

  using Buffer = std::pair<ProcessIndex, Index>;  // The allocation is kNone where not recorded.

  // Kernels must reach the next chunk somehow. If none is ever handed it, they add an offset to a
  // pointer that lies before it, and that pointer says nothing of which chunk they use.
  bool NextChunkIsNeverHanded(Buffer buffer, const MemoryRange& chunk) const {
    const auto next = copied_.lower_bound({buffer, chunk.address + chunk.row_bytes, 0});
    if (next == copied_.end() || std::get<Buffer>(*next) != buffer) return false;
    // Without the allocation, only nearness shows that the two belong together.
    if (buffer.second == kNone && std::get<1>(*next) > chunk.end() + chunk.bytes()) return false;
    const auto pointer = handed_.lower_bound({buffer, std::get<1>(*next)});
    return pointer == handed_.end() || *pointer >= std::pair(buffer, std::get<2>(*next));
  }

  bool WasCopiedWhole(Buffer buffer, uint64_t start, uint64_t end) const {
    return copied_.contains({buffer, start, end});
  }

 private:
  absl::btree_set<std::tuple<Buffer, uint64_t, uint64_t>> copied_;
  absl::btree_set<std::pair<Buffer, uint64_t>> handed_;
};

// Such as PyTorch's lists of tensors, of which a launch fills in only the first few.
bool IsInPartlyFilledTable(const Touch& pointer, const CallWork& work) {
  constexpr int kMostAddressesOutsideTables = 8;
  return MayBeLeftOver(*pointer.access) &&
         std::ranges::count(work.AccessesOf(pointer.op), pointer.access->argument,
                            &Access::argument) > kMostAddressesOutsideTables;
}

}  // namespace

void DropInnocentArguments(const Trace& trace, const CallWork& work,
                           std::vector<Conflict>& conflicts) {
  std::optional<BufferUse> use;
  std::erase_if(conflicts, [&](const Conflict& conflict) {
    Touch kernel = conflict.earlier;
    Touch copy = conflict.later;
    if (copy.access->kind == AccessKind::kHanded) std::swap(kernel, copy);
    if (kernel.access->kind != AccessKind::kHanded) return false;

    const Op& op = trace.ops[kernel.op];
    // cuDNN, for one, clears its scratch memory in a stream that it never waits for.
    if (trace.ops[copy.op].kind == OpKind::kMemset &&
        op.time.OverlapWith(trace.ops[copy.op].time) == 0) {
      return true;
    }
    if (copy.access->kind == AccessKind::kRead && kernel.access->argument_bytes != 0 &&
        IsPointerToConst(trace.strings[op.name], kernel.access->argument)) {
      return true;
    }
    if (IsInPartlyFilledTable(kernel, work)) return true;
    // For a race, such an address would have to be in use, and the kernel write to an upload's
    // source.
    if (MayBeLeftOver(*kernel.access) && copy.access->kind == AccessKind::kRead &&
        trace.ops[copy.op].source == MemoryKind::kPinned) {
      return true;
    }
    if (!use) use.emplace(trace, work);
    const BufferUse::Buffer buffer = {trace.ProcessOf(trace.calls[op.call]), conflict.allocation};
    if (use->NextChunkIsNeverHanded(buffer, copy.access->range)) return true;

    // As in kernel(begin, end), where the end of one chunk is the start of the next.
    return std::ranges::any_of(work.AccessesOf(kernel.op), [&](const Access& begin) {
      return use->WasCopiedWhole(buffer, begin.range.address, kernel.access->range.address);
    });
  });
}

bool IsPointerToConst(std::string_view kernel, size_t argument) {
  if (!kernel.ends_with(')')) return false;
  std::vector<std::string_view> types;  // From the last.
  size_t type_end = kernel.size() - 1;
  int depth = 0;
  for (size_t at = type_end; at-- > 0 && depth >= 0;) {
    const char letter = kernel[at];
    depth += letter == ')' || letter == '>' ? 1 : letter == '(' || letter == '<' ? -1 : 0;
    if (depth < 0 || (depth == 0 && letter == ',')) {
      types.push_back(kernel.substr(at + 1, type_end - at - 1));
      type_end = at;
    }
  }
  return argument < types.size() && types[types.size() - 1 - argument].ends_with(" const*");
}

}  // namespace traceanalyze
