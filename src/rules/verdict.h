// Verdicts follow from a diagnosis's own figures, so that they can be drawn from sums of those too.
#pragma once

#include <absl/functional/function_ref.h>

#include "rules/diagnosis.h"

namespace traceanalyze {

// Past this share of unexplained time, neither a verdict nor a saving can be trusted.
inline constexpr double kMostUnexplained = 0.25;

// Set-up and teardown happen once, and a longer run would dwarf them. A fault there is a warning
// only if fixing it saves this share of the whole run.
inline constexpr double kMuchOfTheRun = 0.2;

// What limits a phase, if no fault does. `idle` is asked for only if the host is the limit.
Verdict FindLimit(const PhaseDiagnosis& phase, absl::FunctionRef<IdleTime()> idle);

// The verdict of a phase that has its limit for one so far, once the findings are ranked.
Verdict JudgePhase(const Diagnosis& diagnosis, Index index, double warning_share);

// Likewise for the loops and interludes together, and `idle` is theirs.
Verdict JudgeRun(const Diagnosis& diagnosis, absl::FunctionRef<IdleTime()> idle);

// Whether copies and kernels take turns for no fault that a rule knows, far above the floor.
bool CouldOverlapMore(const Occupancy& occupancy, Nanos floor);

}  // namespace traceanalyze
