#pragma once

#include "analysis/graph/wait_graph.h"

namespace traceanalyze {

// Any Trace gives a graph, however little its records agree: what is odd is tallied.
// Usual latencies are those of `window`, as far as it shows them.
WaitGraph BuildWaitGraph(const Trace& trace, Interval window);

}  // namespace traceanalyze
