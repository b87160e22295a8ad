#pragma once

#include "rules/diagnosis.h"
#include "rules/forecast.h"

namespace traceanalyze {

// Sets the diagnosis's anomalies and inferences.
void CountOddities(const Evidence& evidence, const Forecaster& forecaster, Diagnosis& diagnosis);

// Sets its confidence, from those and from how well its phases are explained and replayed. The run
// has `ops` operations.
void StateConfidence(const Program& program, uint64_t ops, Diagnosis& diagnosis);

}  // namespace traceanalyze
