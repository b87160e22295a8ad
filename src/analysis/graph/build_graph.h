#pragma once

#include "analysis/graph/wait_graph.h"

namespace traceanalyze {

// Any Trace gives a graph, however little its records agree: what is odd is tallied.
WaitGraph BuildWaitGraph(const Trace& trace);

}  // namespace traceanalyze
