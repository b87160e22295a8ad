#pragma once

#include <cstdint>
#include <limits>

namespace traceanalyze {

// A position in one of a Trace's tables. The aliases say which.
using Index = uint32_t;
using CallIndex = Index;
using ContextIndex = Index;
using DeviceIndex = Index;
using OpIndex = Index;
using ProcessIndex = Index;
using StackIndex = Index;
using StreamIndex = Index;
using ThreadIndex = Index;

// Absent or unknown: an index that names no row.
inline constexpr Index kNone = std::numeric_limits<Index>::max();

}  // namespace traceanalyze
