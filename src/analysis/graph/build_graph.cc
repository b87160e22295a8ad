#include "analysis/graph/build_graph.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <span>
#include <vector>

#include "analysis/graph/call_habits.h"
#include "analysis/graph/dispatch_latency.h"
#include "analysis/graph/graph_launch.h"
#include "analysis/graph/host_waits.h"
#include "analysis/graph/issue_order.h"
#include "analysis/graph/own_work.h"
#include "analysis/graph/thread_order.h"
#include "base/spare_capacity.h"

namespace traceanalyze {
namespace {

// A synchronization costs no more than this of itself. The rest is a wait for something unseen.
constexpr Nanos kCostliestSynchronization = 500 * kMicrosecond;

// Queries further apart than this have the program's own work between them.
constexpr Nanos kSlowestPolling = 200 * kMicrosecond;

// Takes the calls in order, and gives each its nodes.
class GraphBuilder {
 public:
  GraphBuilder(const Program& program, WaitGraph& graph)
      : trace_(program.trace),
        graph_(graph),
        coincidences_(trace_, graph),
        streams_(trace_, graph),
        threads_(trace_, graph),
        op_waits_(program, graph, coincidences_),
        host_waits_(trace_, graph, streams_, op_waits_, coincidences_),
        polling_(trace_.threads.size()),
        has_launched_graph_(trace_.processes.size()) {}

  void AddOrphan(OpIndex op) {
    const StreamIndex stream = trace_.ops[op].stream;
    const ProcessIndex process = trace_.ProcessOf(trace_.ops[op]);
    TakePrerequisites(stream);
    const NodeIndex node = op_waits_.AddOrphan(op, threads_.LatestIn(process), prerequisites_);
    tails_ = {Edge{.from = node}};
    AdvancePast(stream, prerequisites_);
  }

  void AddCall(CallIndex index, std::span<const OpIndex> ops) {
    const Call& call = trace_.calls[index];
    const bool is_query = call.kind == CallKind::kEventQuery || call.kind == CallKind::kStreamQuery;
    std::optional<Interval>& polling = polling_[call.thread];
    if (polling && call.time.start - polling->end > kSlowestPolling) polling.reset();
    if (is_query && call.result == CallResult::kNotReady && ops.empty()) {
      polling = {polling ? polling->start : call.time.start, call.time.end};
      return;
    }

    if (!ops.empty()) {
      AddIssuingCall(index, ops);
    } else if (is_query && polling) {
      AddSynchronization(index, polling->start);
    } else if (ExistsToWait(call.kind)) {
      AddSynchronization(index, call.time.start);
    } else {
      AddCallNode(index, call.time, host_waits_.OfOtherCall(call, call.stream));
      ApplyToStreams(index);
    }
    polling.reset();
    threads_.Advance(index);
  }

 private:
  // `time` runs from the thread's entry to the node's end; the node starts once `wait` is over.
  NodeIndex AddCallNode(CallIndex call, Interval time, const std::optional<Edge>& wait) {
    call_waits_.clear();
    threads_.AddPrerequisites(call, time.start, call_waits_);
    if (wait) {
      call_waits_.push_back(*wait);
      time.start = std::clamp(graph_.ReleaseOf(*wait), time.start, time.end);
    }
    const NodeIndex node = graph_.Add(NodeKind::kCall, call, time, call_waits_);
    graph_.nodes_of_call[call] = {node, node};
    return node;
  }

  void AddSynchronization(CallIndex index, Nanos entry) {
    const Call& call = trace_.calls[index];
    const std::optional<Edge> wait = host_waits_.OfSynchronization(call, entry);
    Interval& time = graph_.nodes[AddCallNode(index, {entry, call.time.end}, wait)].time;
    time.start = std::max(time.start, time.end - kCostliestSynchronization);
  }

  // The effect of a call that issued no recorded operation.
  void ApplyToStreams(CallIndex index) {
    const Call& call = trace_.calls[index];
    if (call.result == CallResult::kFailed) return;
    if (call.kind == CallKind::kEventRecord && call.stream != kNone) {
      streams_.RecordEvent(index, call.stream);
    } else if (call.kind == CallKind::kStreamWaitEvent) {
      const bool is_bound = streams_.EventDone(call.event_record) != kNone;
      if (call.stream != kNone) streams_.WaitForEvent(call.stream, call.event_record);
      // A graph's node can record an event with no call.
      const bool record_may_be_unseen =
          !trace_.FactsOf(call).events || has_launched_graph_[trace_.ProcessOf(call)];
      if (call.stream == kNone || (!is_bound && record_may_be_unseen)) {
        op_waits_.NoteUnknownWait(trace_.ProcessOf(call));
      }
    } else if (call.kind == CallKind::kHostFunction && host_waits_.LikelyStream(call) != kNone) {
      const StreamIndex stream = host_waits_.LikelyStream(call);
      TakePrerequisites(stream);
      prerequisites_.push_back(SubmittedBy(index));
      const Edge tail = {.from = op_waits_.AddCallback(index, prerequisites_)};
      streams_.Advance(stream, {&tail, 1});
    }
  }

  void AddIssuingCall(CallIndex index, std::span<const OpIndex> ops) {
    const Call& call = trace_.calls[index];
    const bool is_graph = call.kind == CallKind::kGraphLaunch;
    if (is_graph) has_launched_graph_[trace_.ProcessOf(call)] = true;
    const Op& first = trace_.ops[ops.front()];
    const StreamIndex stream = is_graph && call.stream != kNone ? call.stream : first.stream;
    const OwnWork own = FindOwnWork(trace_, call, ops, graph_.launches_block);

    std::optional<Edge> wait;
    if (own.awaited == kNone) {
      wait = host_waits_.OfOtherCall(call, stream);
    } else if (own.stages_after_stream) {
      const Edge earlier = {.from = streams_.StreamDone(stream), .kind = EdgeKind::kPageable};
      if (graph_.ReleaseOf(earlier) <= std::min(call.time.end, first.time.start)) wait = earlier;
    }
    TakePrerequisites(stream);
    const Nanos submitted = own.awaited == kNone ? call.time.end : SubmitTime(call, ops[0], own);
    AddCallNode(index, {call.time.start, submitted}, wait);

    prerequisites_.push_back(SubmittedBy(index));
    if (is_graph) {
      streams_.Advance(stream, AddGraphLaunch(trace_, ops, prerequisites_, graph_, op_waits_));
    } else {
      AddUnorderedOps(stream, ops);
    }
    host_waits_.NoteIssued(call, stream, graph_.node_of_op[ops.back()]);
    if (own.awaited != kNone) AddReturn(index, own);
  }

  // When a call that waits for its own work handed it over. If the work was held up then, the
  // trace cannot show when, and the call is taken to have cost the usual.
  Nanos SubmitTime(const Call& call, OpIndex op, const OwnWork& own) const {
    const Nanos start = std::clamp(trace_.ops[op].time.start, call.time.start, call.time.end);
    const Nanos usual = std::min(start, call.time.start + graph_.usual_issue_cost);
    if (own.stages_after_stream) return start;
    Nanos held_until = graph_.ReleaseOf(prerequisites_);
    if (const OpIndex holder = graph_.resources.previous_holder[op]; holder != kNone) {
      const Nanos freed = graph_.resources.ReleaseOf(trace_, holder);
      if (std::abs(start - freed) <= kDispatchTolerance) held_until = std::max(held_until, freed);
    }
    return held_until > usual ? usual : start;
  }

  // A batch's copies are ordered against the rest of the stream, but not among themselves.
  void AddUnorderedOps(StreamIndex stream, std::span<const OpIndex> ops) {
    tails_.clear();
    if (ops.size() > 1 && prerequisites_.size() > 2) {
      const Edge submit = prerequisites_.back();
      prerequisites_.pop_back();
      prerequisites_ = {Edge{.from = graph_.AddJoin(prerequisites_)}, submit};
    }
    for (const OpIndex op : ops) {
      unmet_ = prerequisites_;
      tails_.push_back(Edge{.from = op_waits_.Add(op, unmet_)});
    }
    AdvancePast(stream, unmet_);
  }

  // Moves the stream on to tails_. Work that they overtook still comes before the stream's next.
  void AdvancePast(StreamIndex stream, std::span<const Edge> overtaken) {
    if (!overtaken.empty()) tails_.push_back(Edge{.from = graph_.AddJoin(overtaken)});
    streams_.Advance(stream, tails_);
  }

  void AddReturn(CallIndex index, const OwnWork& own) {
    const Nanos end = trace_.calls[index].time.end;
    CallNodes& nodes = graph_.nodes_of_call[index];
    const NodeIndex awaited = graph_.node_of_op[own.awaited];
    const Nanos done = graph_.nodes[awaited].time.end;

    call_waits_ = {Edge{.from = nodes.first, .kind = EdgeKind::kThread}};
    for (const EdgeKind reason : own.reasons) {
      // A pageable upload returns once its last piece is staged, before that piece has arrived.
      call_waits_.push_back(
          Edge{.from = awaited, .kind = reason, .lag = std::min<Nanos>(0, end - done)});
    }
    const Nanos start = std::clamp(done, graph_.nodes[nodes.first].time.end, end);
    nodes.last = graph_.Add(NodeKind::kReturn, index, {start, end}, call_waits_);
  }

  void TakePrerequisites(StreamIndex stream) {
    const std::span<const Edge> edges = streams_.Prerequisites(stream);
    prerequisites_.assign(edges.begin(), edges.end());
  }

  Edge SubmittedBy(CallIndex call) const {
    return Edge{.from = graph_.nodes_of_call[call].first, .kind = EdgeKind::kSubmit};
  }

  const Trace& trace_;
  WaitGraph& graph_;
  Coincidences coincidences_;
  StreamOrder streams_;
  ThreadOrder threads_;
  OpWaits op_waits_;
  HostWaits host_waits_;
  std::vector<std::optional<Interval>> polling_;  // For each thread: its run of failed queries.
  std::vector<bool> has_launched_graph_;          // For each process.
  // Reused from call to call, to spare millions of allocations.
  std::vector<Edge> call_waits_, prerequisites_, unmet_, tails_;
};

void AddInIssueOrder(const Program& program, WaitGraph& graph) {
  const Trace& trace = program.trace;
  const IssueOrder order(program);
  GraphBuilder builder(program, graph);
  auto orphan = order.orphans().begin();
  // What is odd in a segment's margins is for its neighbours to count.
  GraphTallies own_tallies;
  const auto keep_if_own = [&](Nanos now) {
    if (trace.segment.Owns(now)) {
      own_tallies = graph.tallies;
    } else {
      graph.tallies = own_tallies;
    }
  };
  const auto add_orphan = [&](OpIndex op) {
    builder.AddOrphan(op);
    keep_if_own(trace.ops[op].time.start);
  };
  for (CallIndex call = 0; call < trace.calls.size(); ++call) {
    const Nanos now = trace.calls[call].time.start;
    for (; orphan != order.orphans().end() && orphan->issued_by <= now; ++orphan) {
      add_orphan(orphan->op);
    }
    builder.AddCall(call, order.OpsOf(call));
    keep_if_own(now);
  }
  for (; orphan != order.orphans().end(); ++orphan) add_orphan(orphan->op);
}

}  // namespace

WaitGraph BuildWaitGraph(const Program& program) {
  const Trace& trace = program.trace;
  WaitGraph graph{.nodes = {Node{}},
                  .node_of_op = LargeVector<NodeIndex>(trace.ops.size(), kNone),
                  .nodes_of_call = LargeVector<CallNodes>(trace.calls.size()),
                  .resources = AssignResources(trace, program.meanings),
                  .usual_issue_cost = UsualIssueCost(trace),
                  .launches_block = LaunchesBlock(trace)};
  // Pages that stay untouched cost nothing, whereas growing would hold two copies for a moment.
  const size_t records = trace.ops.size() + trace.calls.size();
  graph.nodes.reserve(records + trace.calls.size() + 1);
  graph.edges.reserve(3 * records);

  AddInIssueOrder(program, graph);
  ReleaseSpareCapacity(graph.nodes);
  ReleaseSpareCapacity(graph.edges);
  graph.rendezvous = Rendezvous(program.collectives, graph.node_of_op, graph.nodes.size());
  ApplyDispatchLatency(trace, program.scope.window, graph);
  return graph;
}

}  // namespace traceanalyze
