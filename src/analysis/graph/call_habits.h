// What is usual for a trace's calls, against which a single call is judged.
#pragma once

#include "trace/trace.h"

namespace traceanalyze {

// The time that a call takes to queue one operation when nothing holds it up.
Nanos UsualIssueCost(const Trace& trace);

// Whether launches wait for their kernels: CUDA_LAUNCH_BLOCKING is set, or they behave so.
bool LaunchesBlock(const Trace& trace);

}  // namespace traceanalyze
