#pragma once

#include <optional>

#include "rules/diagnosis.h"
#include "rules/evidence.h"
#include "rules/forecast.h"

namespace traceanalyze {

Slowdown SlowdownOf(Nanos recorded, Nanos added);

// Nothing unless the recorder's cost was measured and the replay is trusted. The diagnosis must
// have its phases.
std::optional<UntracedTime> EstimateUntraced(const Evidence& evidence, const Forecaster& forecaster,
                                             const Diagnosis& diagnosis);

}  // namespace traceanalyze
