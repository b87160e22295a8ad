#include "rules/blame.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace traceanalyze {

void PathTotals::Add(const PathTotals& other) {
  const auto add = [](auto& sums, const auto& more) {
    std::ranges::transform(sums, more, sums.begin(), std::plus());
  };
  PartTimes::Add(other);
  add(blameless, other.blameless);
  add(in_function, other.in_function);
  add(caused, other.caused);
  add(staged, other.staged);
  host.Add(other.host);
}

Blame::Blame(const Evidence& evidence, std::span<const Fault> faults)
    : evidence_(evidence),
      faults_(faults),
      path_(std::make_unique<CriticalPath>(evidence.model)),
      claims_(path_->links().size()),
      host_time_(faults.size()),
      function_of_name_(evidence.trace.strings.size(), kNone) {
  for (const Call& call : evidence.trace.calls) {
    if (function_of_name_[call.name] != kNone) continue;
    function_of_name_[call.name] = functions_.size();
    functions_.push_back(call.name);
  }
  if (faults.empty()) return;
  const Edit unchanged(evidence.model);
  for (size_t fault = 0; fault < faults.size(); ++fault) {
    Edit fixed = unchanged;
    faults[fault].rule->apply_fix(evidence, faults[fault].occurrences, fixed);
    ClaimFor(static_cast<uint8_t>(fault), unchanged, fixed);
  }
}

void Blame::ClaimFor(uint8_t fault, const Edit& unchanged, const Edit& fixed) {
  const Trace& trace = evidence_.trace;
  const WaitGraph& graph = evidence_.graph;
  const Nanos window_end = evidence_.model.scope.window.end;
  // When the path next needs each lane: of each device's resource, and of each stream.
  using NextUse = std::array<Nanos, kLaneCount>;
  NextUse never;
  never.fill(window_end);
  std::vector<NextUse> next_on_device(trace.devices.size(), never);
  std::vector<NextUse> next_in_stream(trace.streams.size(), never);

  bool holds_up_path = false;  // The link before this one waited for it, and would not if fixed.
  for (size_t position = 0; position < claims_.size(); ++position) {
    const CriticalPath::Link link = path_->links()[position];
    const Node& node = graph.nodes[link.node];
    Nanos amount = unchanged.DurationOf(link.node) - fixed.DurationOf(link.node);

    if (node.kind == NodeKind::kOp) {
      const Op& op = trace.ops[node.subject];
      const auto lane = static_cast<size_t>(LaneOf(op));
      const bool holds = graph.resources.holds[node.subject] && !fixed.IsSentFirst(link.node);
      Nanos& on_device = next_on_device[trace.DeviceOf(op)][lane];
      Nanos& in_stream = next_in_stream[op.stream][lane];
      const Nanos could_overlap =
          (holds ? std::min(on_device, in_stream) : in_stream) - op.time.end;
      if (holds_up_path) amount = std::max(amount, std::min(could_overlap, op.time.duration()));
      in_stream = op.time.start;
      if (holds) on_device = op.time.start;
    } else if (node.kind == NodeKind::kCallback && holds_up_path) {
      amount = node.time.duration();
    }

    Claim& claim = claims_[position];
    if (amount > 0 && claim.node_fault == kNobody) {
      claim.on_node = amount;
      claim.node_fault = fault;
    }
    const bool is_dropped =
        link.edge == kNone ? fixed.IsSentFirst(link.node) : fixed.IsDropped(link.edge);
    const bool is_shortened = link.edge != kNone && fixed.IsLagCleared(link.edge);
    if ((is_dropped || is_shortened) && claim.wait_fault == kNobody) claim.wait_fault = fault;
    if (link.edge != kNone && !is_shortened && trace.segment.Owns(node.time.start)) {
      const Edge& edge = graph.edges[link.edge];
      host_time_[fault] += edge.lag - fixed.LagOf(link.edge, edge);
    }
    holds_up_path = is_dropped || (holds_up_path && node.kind == NodeKind::kJoin);
  }
}

PathTotals Blame::Nothing() const {
  PathTotals totals;
  totals.in_function.resize(functions_.size());
  totals.caused.resize(faults_.size());
  totals.staged.resize(faults_.size());
  return totals;
}

void Blame::ForgetThePath() {
  path_.reset();
  claims_ = std::vector<Claim>();
}

void Blame::Answer(std::vector<std::vector<PathQuery>> lists) const {
  for (std::vector<PathQuery>& queries : lists) {
    std::ranges::sort(queries, {}, [](const PathQuery& query) {
      return std::pair(query.time.start, query.time.end);
    });
  }
  Index link = kNone;
  Nanos left_of_claim = 0;
  path_->ForEachStretch([&](const CriticalPath::Stretch& stretch) {
    const Claim claim = stretch.link == kNone ? Claim{} : claims_[stretch.link];
    if (std::exchange(link, stretch.link) != stretch.link) left_of_claim = claim.on_node;

    // The recorder's time, and time that nothing explains or captured, are nobody's fault.
    uint8_t fault = stretch.is_wait ? claim.wait_fault : claim.node_fault;
    if (stretch.part >= Part::kRecording) fault = kNobody;
    Interval blamed = {stretch.time.end, stretch.time.end};
    if (fault != kNobody && stretch.is_wait) {
      blamed = stretch.time;
    } else if (fault != kNobody) {
      blamed.start -= std::min(left_of_claim, stretch.time.duration());
      left_of_claim -= blamed.duration();
    }

    // The walk goes backwards, so each list's last query is the first to be done with.
    for (std::vector<PathQuery>& queries : lists) {
      for (; !queries.empty() && queries.back().time.end > stretch.time.start; queries.pop_back()) {
        const auto& [time, totals] = queries.back();
        Count(stretch, time, fault, blamed.OverlapWith(time), *totals);
        if (time.start < stretch.time.start) break;
      }
    }
  });
}

void Blame::Count(const CriticalPath::Stretch& stretch, Interval time, uint8_t fault,
                  Nanos at_fault, PathTotals& totals) const {
  const Nanos spent = stretch.time.OverlapWith(time);
  const auto part = static_cast<size_t>(stretch.part);
  totals.spent[part] += spent;
  totals.blameless[part] += spent;
  if (stretch.part == Part::kCall) {
    const CallIndex call = evidence_.graph.nodes[path_->links()[stretch.link].node].subject;
    totals.in_function[function_of_name_[evidence_.trace.calls[call].name]] += spent - at_fault;
  }
  if ((stretch.part == Part::kHost || stretch.part == Part::kCall) && spent > at_fault) {
    const Nanos start = std::max(stretch.time.start, time.start);
    totals.host.Count(evidence_.model, *path_, stretch, {start, start + spent - at_fault});
  }
  if (at_fault == 0) return;
  if (stretch.part == Part::kStaging) {
    totals.staged[fault] += at_fault;
  } else {
    totals.caused[fault] += at_fault;
    totals.blameless[part] -= at_fault;
  }
}

PathBreakdown Blame::BreakDown(const PathTotals& totals) const {
  PathBreakdown breakdown;
  for (size_t part = 0; part < kPartKeys.size(); ++part) {
    breakdown.parts.push_back({std::string(kPartKeys[part]), totals.blameless[part]});
  }
  for (size_t fault = 0; fault < faults_.size(); ++fault) {
    if (totals.caused[fault] == 0) continue;
    // A rule may have one fault in the work and another in set-up.
    const std::string rule(faults_[fault].rule->name);
    auto cause = std::ranges::find(breakdown.causes, rule, &TimePart::key);
    if (cause == breakdown.causes.end()) cause = breakdown.causes.insert(cause, {rule});
    cause->duration += totals.caused[fault];
  }
  std::ranges::stable_sort(breakdown.causes, std::greater(), &TimePart::duration);
  const auto most = std::ranges::max_element(totals.in_function);
  if (most != totals.in_function.end() && *most > 0) {
    const StringId name = functions_[most - totals.in_function.begin()];
    breakdown.costliest_call = {std::string(evidence_.trace.strings[name]), *most};
  }
  return breakdown;
}

}  // namespace traceanalyze
