#pragma once

#include <span>
#include <vector>

#include "analysis/graph/op_waits.h"
#include "analysis/graph/wait_graph.h"

namespace traceanalyze {

// The last pageable copy that a graph launch waited for before it returned, or kNone.
OpIndex LastStagedNode(const Trace& trace, const Call& launch, std::span<const OpIndex> ops);

// Adds the operations of one graph launch, sorted by start. The launch stream orders the graph as
// a whole, so only its roots wait for `before`, which ends with the submission. Returns edges from
// its sinks.
std::vector<Edge> AddGraphLaunch(const Trace& trace, std::span<const OpIndex> ops,
                                 std::span<const Edge> before, WaitGraph& graph, OpWaits& op_waits);

}  // namespace traceanalyze
