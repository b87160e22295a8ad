#include "analysis/replay/simulation.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "analysis/replay/servers.h"

namespace traceanalyze {
namespace {

// Works out each node's end from its predecessors'. A node that meets an unfinished predecessor
// parks on it, so the graph needs no successor lists, and only contended work meets the clock.
class Simulation {
 public:
  Simulation(const RunModel& model, const Edit& edit)
      : model_(model),
        graph_(model.graph),
        edit_(edit),
        servers_(model, edit),
        added_(edit.added()),
        has_added_(model.graph.nodes.size()),
        progress_(model.last_node + 1),
        op_starts_(model.trace.ops.size()) {
    if (!std::ranges::is_sorted(added_, {}, &AddedEdge::first)) {
      sorted_copy_ = edit.added();
      std::ranges::sort(sorted_copy_, {}, &AddedEdge::first);
      added_ = sorted_copy_;
    }
    for (const AddedEdge& added : added_) has_added_[added.first] = true;
  }

  // False if some node never got to run.
  bool Run() {
    for (NodeIndex node = 0; node < progress_.size(); ++node) {
      Begin(node);
      DrainWoken();
    }
    while (const std::optional<Servers::Completion> done = servers_.NextCompletion()) {
      Finish(done->node, done->time);
      DrainWoken();
    }
    return finished_ == progress_.size();
  }

  Nanos WindowEnd() const {
    Nanos end = model_.scope.window.start;
    for (const Ending& ending : {model_.last_op, model_.last_call}) {
      end = std::max(end, progress_[ending.node].end() + ending.lag);
    }
    return std::max(end, last_work_end_);
  }

  Interval TimeOf(OpIndex op) const {
    const NodeIndex node = graph_.node_of_op[op];
    if (node >= progress_.size()) return model_.trace.ops[op].time;
    return {op_starts_[op], progress_[node].end()};
  }

 private:
  using AddedEdge = std::pair<NodeIndex, Edge>;
  static constexpr Index kFinished = kNone;

  struct Waiters {
    NodeIndex first = kNone;  // Parked on this node.
    NodeIndex next = kNone;   // Parked on the same node as this one.
  };
  // There is one for every node, so a finished node's end takes the place of its waiters.
  struct Progress {
    Index edges_seen = 0;  // Or kFinished.
    Waiters waiters;

    Nanos end() const { return std::bit_cast<Nanos>(waiters); }
  };

  // Whatever began before the window is history, and keeps its recorded time.
  void Begin(NodeIndex node) {
    const Interval recorded = graph_.nodes[node].time;
    const Nanos window_start = model_.scope.window.start;
    if (recorded.start >= window_start && node != kOrigin) {
      Resume(node);
    } else if (recorded.end > window_start && servers_.IsNeededBy(node)) {
      servers_.Submit(node, recorded.start);
    } else if (graph_.nodes[node].kind == NodeKind::kOp || recorded.end <= window_start) {
      Finish(node, recorded);
    } else {
      Finish(node,
             {recorded.start, std::max(window_start, recorded.start + edit_.DurationOf(node))});
    }
  }

  // Calls visit(position, edge, lag) for the edited edges into `node`, from `position` on, while it
  // returns true. Returns whether it always did.
  template <typename Visit>
  bool VisitEdges(NodeIndex node, Index position, Visit visit) const {
    const std::span<const Edge> edges = graph_.EdgesInto(node);
    for (; position < edges.size(); ++position) {
      const Edge& edge = edges[position];
      const EdgeIndex index = graph_.IndexOf(edge);
      if (edit_.IsDropped(index) || edge.from >= progress_.size()) continue;
      if (!visit(position, edge, edit_.LagOf(index, edge))) return false;
    }
    if (!has_added_[node]) return true;
    const auto first = std::ranges::lower_bound(added_, node, {}, &AddedEdge::first);
    for (auto added = first + (position - edges.size());
         added != added_.end() && added->first == node; ++added, ++position) {
      const Edge& edge = added->second;
      if (edge.from < progress_.size() && !visit(position, edge, edge.lag)) return false;
    }
    return true;
  }

  void Resume(NodeIndex node) {
    Progress& progress = progress_[node];
    // Nothing that was still to come at the window's start can move before it.
    Nanos start = model_.scope.window.start;
    const auto pass = [&](Index position, const Edge& edge, Nanos lag) {
      Progress& from = progress_[edge.from];
      if (from.edges_seen != kFinished) {
        progress.edges_seen = position;
        progress.waiters.next = std::exchange(from.waiters.first, node);
        return false;
      }
      const Nanos released =
          edge.from_start ? op_starts_[graph_.nodes[edge.from].subject] : from.end();
      start = std::max(start, released + lag);
      return true;
    };
    const Index seen = progress.edges_seen;
    if (!VisitEdges(node, seen, pass)) return;
    if (seen > 0) VisitEdges(node, 0, pass);  // Their times were not kept.

    if (servers_.IsNeededBy(node)) {
      servers_.Submit(node, start);
    } else {
      Finish(node, {start, start + edit_.DurationOf(node)});
    }
  }

  void Finish(NodeIndex index, Interval time) {
    const Node& node = graph_.nodes[index];
    Progress& progress = progress_[index];
    for (NodeIndex waiter = progress.waiters.first; waiter != kNone;
         waiter = progress_[waiter].waiters.next) {
      woken_.push_back(waiter);
    }
    progress = {kFinished, std::bit_cast<Waiters>(time.end)};
    ++finished_;
    if (node.kind == NodeKind::kOp) op_starts_[node.subject] = time.start;
    if (IsWindowWork(node)) last_work_end_ = std::max(last_work_end_, time.end);
  }

  bool IsWindowWork(const Node& node) const {
    if (node.time.end > model_.scope.window.end) return false;
    if (node.kind == NodeKind::kOp) return model_.scope.has_op[node.subject];
    return node.kind == NodeKind::kCallback && model_.scope.has_call[node.subject];
  }

  void DrainWoken() {
    while (!woken_.empty()) {
      const NodeIndex node = woken_.back();
      woken_.pop_back();
      Resume(node);
    }
  }

  const RunModel& model_;
  const WaitGraph& graph_;
  const Edit& edit_;
  Servers servers_;
  std::span<const AddedEdge> added_;  // By the node that they lead to.
  std::vector<AddedEdge> sorted_copy_;
  std::vector<bool> has_added_;
  std::vector<Progress> progress_;
  std::vector<Nanos> op_starts_;
  std::vector<NodeIndex> woken_;
  size_t finished_ = 0;
  Nanos last_work_end_ = 0;
};

}  // namespace

std::optional<Nanos> Replay(const RunModel& model, const Edit& edit,
                            std::vector<Interval>* op_times) {
  Simulation simulation(model, edit);
  if (!simulation.Run()) return std::nullopt;
  if (op_times != nullptr) {
    op_times->resize(model.trace.ops.size());
    for (OpIndex op = 0; op < op_times->size(); ++op) (*op_times)[op] = simulation.TimeOf(op);
  }
  return simulation.WindowEnd() - model.scope.window.start;
}

}  // namespace traceanalyze
