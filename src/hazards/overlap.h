#pragma once

#include <optional>

#include "trace/memory.h"

namespace traceanalyze {

// The first run of bytes that lie in both. Of two ranges with different pitches, only the first
// thousand or so rows that they could share are compared.
std::optional<MemoryRange> FirstOverlap(const MemoryRange& a, const MemoryRange& b);

// True only if every byte of `inner` lies in `outer`. It may miss that of ranges with gaps.
bool Covers(const MemoryRange& outer, const MemoryRange& inner);

}  // namespace traceanalyze
