#pragma once

#include "analysis/graph/wait_graph.h"

namespace traceanalyze {

// The last thing that a node waited for in the recorded run.
struct Blocker {
  NodeIndex node = kNone;  // kNone if it waited for nothing.
  EdgeIndex edge = kNone;  // kNone if it waited for its resource, which `node` held.
  Nanos released = 0;      // When the blocker let go. Never after the waiting node's start.
};

Blocker BlockerOf(const Trace& trace, const WaitGraph& graph, NodeIndex node);

// An operation is submitted by its call, and ready once its predecessors have ended too.
struct Readiness {
  Nanos submitted = 0;
  Nanos ready = 0;
};

Readiness ReadinessOf(const Trace& trace, const WaitGraph& graph, OpIndex op);

}  // namespace traceanalyze
