#include "hazards/graph_order.h"

#include <algorithm>

namespace traceanalyze {

void GraphOrder::BeginLaunch(std::span<const OpIndex> ops) {
  for (const OpIndex index : ops) {
    const Op& op = trace_.ops[index];
    if (op.graph_node != kNone) last_run_[op.graph_node] = &op;
  }
}

bool GraphOrder::AreUnordered(const Op& a, const Op& b) {
  if (a.graph_node == kNone || b.graph_node == kNone) return false;
  const auto [answer, is_new] = answers_.try_emplace(std::minmax(a.graph_node, b.graph_node));
  if (is_new) answer->second = !MayFollow(b, a) && !MayFollow(a, b);
  return answer->second;
}

// Breadth first, because the two are usually close. No path to the ancestor passes through a node
// that ended before it started, which keeps the search short in a long graph.
bool GraphOrder::MayFollow(const Op& op, const Op& ancestor) {
  ++search_;
  std::vector<Index> reached = {op.graph_node};
  for (size_t next = 0; next < reached.size(); ++next) {
    const GraphNode& node = trace_.graph_nodes[reached[next]];
    if (reached[next] == ancestor.graph_node || !node.edges_known) return true;
    for (const Index predecessor : node.predecessors) {
      const Op* run = last_run_[predecessor];
      if (run != nullptr && run->call == op.call && run->time.end < ancestor.time.start) continue;
      if (std::exchange(visited_in_[predecessor], search_) != search_) {
        reached.push_back(predecessor);
      }
    }
  }
  return false;
}

}  // namespace traceanalyze
