#include "readers/recording_graphs.h"

namespace traceanalyze {

void RecordedGraphs::Take(const format::GraphNodeRecord& node) { nodes_[node.id].is_clone = true; }

void RecordedGraphs::Take(const format::GraphEdgeRecord& edge) {
  if (edge.removed == 0) nodes_[edge.to].before.push_back(edge.from);
}

Index RecordedGraphs::NodeThatRan(uint64_t id) {
  if (id == 0) return kNone;
  Node& node = nodes_[id];
  if (node.index == kNone) node.index = builder_.InternGraphNode(process_, id);
  return node.index;
}

void RecordedGraphs::Finish() {}

}  // namespace traceanalyze
