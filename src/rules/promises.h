// Keeps what local edits would save apart from what needs a check or a redesign.
#pragma once

#include <span>

#include "rules/forecast.h"

namespace traceanalyze {

// Sets the diagnosis's predicted durations. Its findings have their severities, and correspond to
// `faults`.
void PredictDurations(const Evidence& evidence, std::span<const Fault> faults,
                      const Forecaster& forecaster, Diagnosis& diagnosis);

// Sets its promises from those. `threshold` is the least saving that is worth a warning.
void MakePromises(Nanos threshold, Diagnosis& diagnosis);

}  // namespace traceanalyze
