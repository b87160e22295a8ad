#pragma once

#include <vector>

#include "rules/diagnosis.h"
#include "rules/evidence.h"

namespace traceanalyze {

inline constexpr size_t kMostLongCalls = 3;

// The few calls, in any phase, whose own cost is a noticeable part of the run, the longest first.
// Waiting for the GPU and staging a copy are no part of that cost.
std::vector<LongCall> FindLongCalls(const Evidence& evidence);

}  // namespace traceanalyze
