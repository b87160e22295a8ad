#include "analysis/replay/edit.h"

#include <cmath>

namespace traceanalyze {

Edit::Edit(const RunModel& model)
    : one_engine(model.graph.resources.one_engine),
      direct_(model.graph.nodes.size()),
      sent_first_(model.graph.nodes.size()),
      dropped_(model.graph.edges.size()),
      lag_cleared_(model.graph.edges.size()) {
  for (const ReferenceLink& link : model.links) links.push_back(link.rates);
  durations_.reserve(model.graph.nodes.size());
  for (const Node& node : model.graph.nodes) durations_.push_back(node.time.duration());

  // The replay works the two-way slowdown out afresh, so it must not be in the durations.
  for (const auto& [index, shared] : FindTwoWayTimes(model.trace)) {
    if (!model.graph.resources.holds[index]) continue;
    const Op& op = model.trace.ops[index];
    const NodeIndex node = model.graph.node_of_op[index];
    const auto side = static_cast<size_t>(LaneOf(op));
    direct_[node] = true;
    durations_[node] -=
        std::llround(shared * (1 - links[model.trace.DeviceOf(op)].two_way_share[side]));
  }
}

void DropEdges(const WaitGraph& graph, NodeIndex node, EdgeKind kind, Edit& edit) {
  for (const Edge& edge : graph.EdgesInto(node)) {
    if (edge.kind == kind) edit.Drop(graph.IndexOf(edge));
  }
}

void DropWaits(const WaitGraph& graph, CallIndex call, EdgeKind kind, Edit& edit) {
  DropEdges(graph, graph.nodes_of_call[call].first, kind, edit);
  DropEdges(graph, graph.nodes_of_call[call].last, kind, edit);
}

void CutCallCost(const RunModel& model, CallIndex call, Nanos cost, Edit& edit) {
  const WaitGraph& graph = model.graph;
  const CallNodes nodes = graph.nodes_of_call[call];
  const auto recorder = [&](NodeIndex node) {
    return model.recording.Within(model.trace.calls[call].thread, graph.nodes[node].time);
  };
  edit.Shorten(nodes.first, cost + recorder(nodes.first));
  if (nodes.last != nodes.first) edit.Shorten(nodes.last, recorder(nodes.last));

  // Work that began before the call returned must not now begin before the call does.
  for (NodeIndex node = nodes.first + 1; node < graph.nodes.size(); ++node) {
    if (graph.nodes[node].kind == NodeKind::kCall) break;
    for (const Edge& edge : graph.EdgesInto(node)) {
      if (edge.kind == EdgeKind::kSubmit && edge.lag < 0) edit.ClearLag(graph.IndexOf(edge));
    }
  }
}

void MergeIntoPrevious(const RunModel& model, OpIndex op, Edit& edit) {
  CutCallCost(model, model.trace.ops[op].call, 0, edit);
  for (const Edge& edge : model.graph.EdgesInto(model.graph.node_of_op[op])) {
    if (edge.lag > 0) edit.ClearLag(model.graph.IndexOf(edge));
  }
}

}  // namespace traceanalyze
