#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "trace/trace.h"

namespace traceanalyze {

// The order among the nodes of one launch of a graph.
class GraphOrder {
 public:
  explicit GraphOrder(const Trace& trace) : nodes_(trace.graph_nodes), visited_in_(nodes_.size()) {}

  // True only if every edge that could join the two is known, and none does.
  bool AreUnordered(Index a, Index b);

 private:
  bool MayFollow(Index node, Index ancestor);

  const std::vector<GraphNode>& nodes_;
  absl::flat_hash_map<std::pair<Index, Index>, bool> answers_;  // Every launch asks the same.
  std::vector<uint64_t> visited_in_;
  uint64_t search_ = 0;
};

}  // namespace traceanalyze
