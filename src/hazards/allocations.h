#pragma once

#include <absl/container/btree_map.h>

#include <cstdint>
#include <span>
#include <utility>

#include "trace/trace.h"

namespace traceanalyze {

// The allocations that are live as a pass moves forward through the calls.
class LiveAllocations {
 public:
  explicit LiveAllocations(const Trace& trace) : trace_(trace) {}

  // Takes in everything up to and including `call`, and returns the allocations that are new.
  std::span<const Allocation> AdvanceTo(CallIndex call);

  // An index into MemoryFacts::allocations, or kNone.
  Index Holding(ProcessIndex process, uint64_t address) const;

 private:
  const Trace& trace_;
  CallIndex present_ = 0;
  Index next_ = 0;
  absl::btree_map<std::pair<ProcessIndex, uint64_t>, Index> by_end_;
};

}  // namespace traceanalyze
