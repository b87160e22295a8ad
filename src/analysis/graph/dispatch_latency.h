#pragma once

#include "analysis/graph/wait_graph.h"

namespace traceanalyze {

// A gap longer than this before an operation is never the ordinary cost of starting it.
inline constexpr Nanos kSlowestDispatch = 100 * kMicrosecond;

// Measures the usual gap between an operation's last wait ending and its start, for each way of
// waiting and each pair of lanes. Makes that the lag of every such edge, and sets the handovers.
void ApplyDispatchLatency(const Trace& trace, Interval window, WaitGraph& graph);

}  // namespace traceanalyze
