#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "trace/trace.h"

namespace traceanalyze {

// The order among the nodes of one launch of a graph.
class GraphOrder {
 public:
  explicit GraphOrder(const Trace& trace)
      : trace_(trace), last_run_(trace.graph_nodes.size()), visited_in_(last_run_.size()) {}

  // Gives the operations of the launch that the next questions are about.
  void BeginLaunch(std::span<const OpIndex> ops);

  // True only if every edge that could join the two is known, and none does.
  bool AreUnordered(const Op& a, const Op& b);

 private:
  bool MayFollow(const Op& op, const Op& ancestor);

  const Trace& trace_;
  absl::flat_hash_map<std::pair<Index, Index>, bool> answers_;  // Every launch asks the same.
  std::vector<const Op*> last_run_;
  std::vector<uint64_t> visited_in_;
  uint64_t search_ = 0;
};

}  // namespace traceanalyze
