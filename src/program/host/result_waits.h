#pragma once

#include "trace/trace.h"

namespace traceanalyze {

// Some libraries wait for the GPU with no call of CUDA's: the thread sleeps on a lock, which a host
// function opens. Where samples show that, this adds a call for each such wait, marked as inferred.
void InferResultWaits(Trace& trace);

}  // namespace traceanalyze
