#pragma once

#include <functional>
#include <vector>

#include "trace/memory.h"

namespace traceanalyze {

// Joins the facts of each process into one set. On entry, their calls are correlation ids, which
// `find` turns into indices, and a free is an allocation with only an address and `freed_by`. Facts
// about calls that are not in the trace are dropped.
MemoryFacts LinkMemory(std::vector<MemoryFacts> of_process,
                       const std::function<CallIndex(ProcessIndex, uint32_t)>& find);

}  // namespace traceanalyze
