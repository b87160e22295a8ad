#pragma once

#include "trace/trace.h"

namespace traceanalyze::testing {

// Aborts, naming the rule, unless the trace is all that trace/trace.h promises.
void RequireInvariants(const Trace& trace);

}  // namespace traceanalyze::testing
