#include "hazards/graph_order.h"

#include <algorithm>

namespace traceanalyze {

bool GraphOrder::AreUnordered(Index a, Index b) {
  if (a == kNone || b == kNone || a == b) return false;
  const auto [answer, is_new] = answers_.try_emplace({std::min(a, b), std::max(a, b)});
  if (is_new) answer->second = !MayFollow(b, a) && !MayFollow(a, b);
  return answer->second;
}

// Breadth first, because the two are usually close.
bool GraphOrder::MayFollow(Index node, Index ancestor) {
  ++search_;
  std::vector<Index> reached = {node};
  for (size_t next = 0; next < reached.size(); ++next) {
    const GraphNode& visited = nodes_[reached[next]];
    if (reached[next] == ancestor || !visited.edges_known) return true;
    for (const Index predecessor : visited.predecessors) {
      if (std::exchange(visited_in_[predecessor], search_) != search_) {
        reached.push_back(predecessor);
      }
    }
  }
  return false;
}

}  // namespace traceanalyze
