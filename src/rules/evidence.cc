#include "rules/evidence.h"

#include <algorithm>

#include "rules/early_waits.h"

namespace traceanalyze {

Evidence::Evidence(const RunModel& run, Searched searched)
    : model(run),
      program(run.program),
      trace(run.trace),
      graph(run.graph),
      round_trips(run),
      judged_(trace.calls.size()),
      ends_its_phase_(trace.calls.size()),
      issuing_calls_(trace.processes.size()) {
  const Outline& outline = program.outline;
  const auto is_searched = [&](const Phase& phase) {
    return phase.IsWork() == (searched == Searched::kWork);
  };
  for (const Phase& phase : outline.phases)
    judged_time_ += is_searched(phase) ? phase.time.DurationWithin(trace.segment.own) : 0;

  Flags issues(trace.calls.size());
  for (OpIndex op = 0; op < trace.ops.size(); ++op) {
    if (trace.ops[op].call != kNone && model.scope.has_op[op]) issues.Set(trace.ops[op].call);
  }
  // Going backwards, each call meets the run in which its process next issues work.
  std::vector<size_t> next_issue(trace.processes.size(), outline.runs.size());
  size_t phase_run = outline.runs.size() - 1;
  for (auto index = static_cast<CallIndex>(trace.calls.size()); index-- > 0;) {
    const Call& call = trace.calls[index];
    while (phase_run > 0 && outline.runs[phase_run].issued > call.time.start) --phase_run;
    const ProcessIndex process = trace.ProcessOf(call);
    if (issues[index]) {
      issuing_calls_[process] = {index, std::max(issuing_calls_[process].last, index)};
      next_issue[process] = phase_run;
    }
    if (next_issue[process] != phase_run) ends_its_phase_.Set(index);
    if (is_searched(outline.phases[outline.runs[phase_run].phase]) && model.scope.has_call[index] &&
        graph.nodes_of_call[index].first != kNone) {
      judged_.Set(index);
    }
  }
  early_waits_ = FindEarlyWaits(*this);
}

Nanos Evidence::WorkAfterEarlyWait(CallIndex call) const {
  const auto found = early_waits_.find(call);
  return found == early_waits_.end() ? 0 : found->second;
}

bool Evidence::EndsItsPhase(CallIndex call) const { return ends_its_phase_[call]; }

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

const AwaitedCopy* Evidence::TransferEndedBy(CallIndex call) const {
  if (trace.calls[call].kind != CallKind::kStreamSync) return nullptr;
  const AwaitedCopy* transfer = program.transfers.AwaitedBy(call);
  const Edge* wait = transfer == nullptr ? nullptr : WaitIn(call, EdgeKind::kSynchronize);
  return wait != nullptr && graph.OpAt(wait->from) == transfer->copy ? transfer : nullptr;
}

OpIndex Evidence::UploadAwaitedBy(CallIndex call) const {
  const AwaitedCopy* transfer = TransferEndedBy(call);
  const bool uploads =
      transfer != nullptr && trace.ops[transfer->copy].direction == Direction::kUpload;
  return uploads ? transfer->copy : kNone;
}

}  // namespace traceanalyze
