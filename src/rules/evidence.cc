#include "rules/evidence.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "analysis/pacing.h"

namespace traceanalyze {

Evidence::Evidence(const RunModel& run, std::optional<Steps> found_steps)
    : model(run),
      trace(run.trace),
      graph(run.graph),
      steps(std::move(found_steps)),
      is_paced(steps && IsPaced(trace, *steps)),
      issued_(steps ? steps->issued : Interval{0, std::numeric_limits<Nanos>::max()}),
      issuing_calls_(trace.processes.size()) {
  for (OpIndex op = 0; op < trace.ops.size(); ++op) {
    const CallIndex call = trace.ops[op].call;
    if (call == kNone || !model.scope.has_op[op]) continue;
    CallSpan& span = issuing_calls_[trace.ProcessOf(trace.calls[call])];
    span = {std::min(span.first, call), std::max(span.last, call)};
  }
}

bool Evidence::IsMidRun(CallIndex call) const {
  return call > issuing_calls_[trace.ProcessOf(trace.calls[call])].first && IsFollowedByWork(call);
}

bool Evidence::IsFollowedByWork(CallIndex call) const {
  return call < issuing_calls_[trace.ProcessOf(trace.calls[call])].last;
}

const Edge* Evidence::WaitIn(CallIndex call, EdgeKind kind) const {
  const CallNodes nodes = graph.nodes_of_call[call];
  const Edge* on_return = graph.EdgeInto(nodes.last, kind);
  return on_return != nullptr ? on_return : graph.EdgeInto(nodes.first, kind);
}

Nanos Evidence::DelayBy(NodeIndex node, const Edge& edge) const {
  Nanos otherwise = 0;
  for (const Edge& other : graph.EdgesInto(node)) {
    if (other.kind != edge.kind) otherwise = std::max(otherwise, graph.ReleaseOf(other));
  }
  const Nanos released = std::min(graph.ReleaseOf(edge), graph.nodes[node].time.start);
  return std::max<Nanos>(0, released - otherwise);
}

Nanos Evidence::OwnCost(CallIndex call) const {
  const auto cost_of = [&](NodeIndex node) {
    const Interval time = graph.nodes[node].time;
    return time.duration() - model.recording.Within(trace.calls[call].thread, time);
  };
  const CallNodes nodes = graph.nodes_of_call[call];
  return cost_of(nodes.first) + (nodes.last == nodes.first ? 0 : cost_of(nodes.last));
}

OpIndex Evidence::OpIssuedBy(CallIndex call) const {
  for (NodeIndex index = graph.nodes_of_call[call].first + 1; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    if (node.kind == NodeKind::kJoin) continue;
    const bool is_own = node.kind == NodeKind::kOp && trace.ops[node.subject].call == call;
    return is_own ? OpIndex{node.subject} : kNone;
  }
  return kNone;
}

OpIndex Evidence::OpIssuedAfter(CallIndex call) const {
  for (NodeIndex index = graph.nodes_of_call[call].last + 1; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    if (node.kind != NodeKind::kOp) continue;
    const CallIndex later = trace.ops[node.subject].call;
    if (later != kNone && later != call && trace.calls[later].thread == trace.calls[call].thread) {
      return node.subject;
    }
  }
  return kNone;
}

OpIndex Evidence::UploadAwaitedBy(CallIndex call) const {
  if (trace.calls[call].kind != CallKind::kStreamSync) return kNone;
  const Edge* previous = WaitIn(call, EdgeKind::kThread);
  if (previous == nullptr || previous->from == kOrigin) return kNone;
  const CallIndex copy = graph.nodes[previous->from].subject;
  if (trace.calls[copy].kind != CallKind::kCopyAsync) return kNone;
  const OpIndex op = OpIssuedBy(copy);
  const Edge* wait = WaitIn(call, EdgeKind::kSynchronize);
  const bool is_awaited_upload = op != kNone && trace.ops[op].direction == Direction::kUpload &&
                                 wait != nullptr && graph.OpAt(wait->from) == op;
  return is_awaited_upload ? op : kNone;
}

}  // namespace traceanalyze
