#pragma once

#include <absl/container/inlined_vector.h>

#include <span>

#include "analysis/graph/wait_graph.h"

namespace traceanalyze {

// How a call waited for the work that it issued.
struct OwnWork {
  OpIndex awaited = kNone;  // kNone if it did not.
  // Each would make it wait alone, so a fix for one leaves the wait in place.
  absl::InlinedVector<EdgeKind, 3> reasons;
  // A pageable upload is staged only once its stream's earlier work is done.
  bool stages_after_stream = false;
};

// `ops` are the call's, sorted by start, and at least one.
OwnWork FindOwnWork(const Trace& trace, const Call& call, std::span<const OpIndex> ops,
                    bool launches_block);

}  // namespace traceanalyze
