#pragma once

#include <optional>
#include <span>
#include <vector>

#include "rules/diagnosis.h"
#include "rules/forecast.h"

namespace traceanalyze {

// All the faults together, and all but each one: what weighing them is sure to replay.
std::vector<Scenario> JointScenarios(std::span<const Fault> faults);

// Weighs the findings against each other, since faults mask one another: sets each one's joint
// saving, its severity and the fixes that it needs. `findings` and `faults` correspond, and a
// finding is a warning from `threshold`.
void WeighFindings(std::span<const Fault> faults, const Forecaster& forecaster, Nanos threshold,
                   std::span<Finding> findings);

// The part of that which needs no replay: the severity, once the savings are known.
void GradeFinding(Nanos threshold, Finding& finding);
// Whether it is a warning that saves much more once other faults are fixed.
bool MayNeedOthers(const Finding& finding);

// No fix makes a paced loop run more steps, so its faults are notes, however soon its last step
// ends. `latencies` has that of each phase which is paced.
void WeighLatencies(std::span<const std::optional<Nanos>> latencies, double least_share,
                    std::span<Finding> findings);

// Puts the largest saving first, and leaves out notes that are a negligible part of `judged_time`
// and of each phase.
void RankFindings(Nanos judged_time, std::span<const Nanos> phase_times,
                  std::vector<Finding>& findings);
// Only sorts them so.
void PutLargestFirst(std::vector<Finding>& findings);

}  // namespace traceanalyze
