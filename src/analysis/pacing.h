#pragma once

#include "analysis/steps.h"
#include "trace/trace.h"

namespace traceanalyze {

// Whether the host seems to wait for something outside before each step: a camera, a timer, a
// request. Doing a step's work faster then starts the next one no sooner. No trace tells such a
// pause from the host's own work, so this goes by its rhythm.
bool IsPaced(const Trace& trace, const Steps& steps);

}  // namespace traceanalyze
