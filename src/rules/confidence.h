#pragma once

#include "rules/diagnosis.h"
#include "rules/forecast.h"

namespace traceanalyze {

// Sets the diagnosis's anomalies, inferences and confidence. `unexplained` is that share of the
// critical path.
void StateConfidence(const Evidence& evidence, const Forecaster& forecaster, double unexplained,
                     Diagnosis& diagnosis);

}  // namespace traceanalyze
