// The driver cannot reach pageable memory, so it copies through a pinned buffer of its own, on the
// calling thread.

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/units.h"
#include "rules/catalog/catalog.h"
#include "rules/early_waits.h"
#include "rules/host/chores.h"
#include "rules/phrases.h"

namespace traceanalyze {
namespace {

// So few copies may each have a buffer that is used only once.
constexpr size_t kFewCopies = 4;

std::vector<Occurrence> FindPageableCopies(const Evidence& evidence) {
  const Trace& trace = evidence.trace;
  std::vector<Occurrence> found;
  for (const Node& node : evidence.graph.nodes) {
    if (node.kind != NodeKind::kOp) continue;
    const Op& op = trace.ops[node.subject];
    if (!op.IsPageable() || !op.CrossesLink() || !evidence.IsJudged(op)) continue;
    if (IsScalarReadBack(op) && !BlocksOnlyByBeingPageable(evidence, op)) continue;
    const bool is_lone = IsScalarReadBack(op) ||
                         (!evidence.IsFollowedByWork(op.call) && evidence.HoldsUpWork(op.call));

    // A graph launch's time is shared out among its pageable nodes.
    Interval held = trace.calls[op.call].time;
    if (!found.empty() && found.back().call == op.call) {
      Occurrence& earlier = found.back();
      held.start = std::clamp(trace.ops[earlier.op].time.end, held.end - earlier.blocked, held.end);
      earlier.blocked -= held.duration();
    }
    found.push_back({.call = op.call,
                     .op = node.subject,
                     .blocker = node.subject,
                     .blocked = held.duration(),
                     .found_since = is_lone ? kSecondEdition : kFirstEdition});
  }
  return found;
}

void Unstage(const Evidence& evidence, CallIndex call, Edit& edit) {
  const WaitGraph& graph = evidence.graph;
  const CallNodes nodes = graph.nodes_of_call[call];
  const bool is_graph = evidence.trace.calls[call].kind == CallKind::kGraphLaunch;
  const Nanos cost = is_graph ? edit.DurationOf(nodes.first) : graph.usual_issue_cost;
  CutCallCost(evidence.graph, call, cost, edit);

  DropEdges(graph, nodes.first, EdgeKind::kPageable, edit);
  for (NodeIndex node = nodes.first; node < nodes.last; ++node) {
    DropEdges(graph, node, EdgeKind::kStagedGraph, edit);
  }
  // The last copy's wait stays, since the program needs its results. A wait that stays now lasts
  // until the copy is over, not merely staged.
  if (evidence.HoldsUpWork(call)) DropEdges(graph, nodes.last, EdgeKind::kPageable, edit);
  for (const Edge& edge : graph.EdgesInto(nodes.last)) {
    if (IsHostWait(edge.kind)) edit.ClearLag(graph.IndexOf(edge));
  }
}

void PinCopies(const Evidence& evidence, Occurrences copies, Edit& edit) {
  CallIndex previous = kNone;
  for (const Occurrence& copy : copies) {
    const Op& op = evidence.trace.ops[copy.op];
    const NodeIndex node = evidence.graph.node_of_op[copy.op];
    const Nanos pinned = PinnedTime(edit.links[evidence.trace.DeviceOf(op)], op);
    if (IsBulkCopy(op)) edit.MakeDirect(node);
    edit.Shorten(node, pinned);
    DropChores(evidence.model, copy.op, TransferChore::Kind::kFreeing, edit);
    if (std::exchange(previous, copy.call) != copy.call) Unstage(evidence, copy.call, edit);
  }
}

// The part of a copy's hold on the host that passed before its stream's earlier work was done.
Nanos TimeBeforeStaging(const Evidence& evidence, const Occurrence& copy, Nanos held_from) {
  if (evidence.WaitIn(copy.call, EdgeKind::kPageable) == nullptr) return 0;
  Nanos ready = 0;
  for (const Edge& edge : evidence.graph.EdgesInto(evidence.graph.node_of_op[copy.op])) {
    if (edge.kind != EdgeKind::kSubmit) ready = std::max(ready, evidence.graph.ReleaseOf(edge));
  }
  return std::clamp<Nanos>(ready - held_from, 0, copy.blocked);
}

// Faulting pages in takes several times as long as staging them, so such copies are mostly faults.
bool IsMostlyPageFaults(const Evidence& evidence, Occurrences copies, Nanos staging) {
  Nanos faulting = 0;
  for (const Occurrence& copy : copies) {
    if (!evidence.program.host.transfers().FillsFreshPages(copy.op)) continue;
    faulting += evidence.trace.ops[copy.op].time.duration();
  }
  return 2 * faulting > staging;
}

void DescribePageableCopies(const Evidence& evidence, Occurrences copies, const Occurrence& worst,
                            Finding& finding) {
  finding.title = FormatCount(finding.count, "copy uses", "copies use") + " pageable host memory";
  finding.example.text = TellHostWait(evidence, worst);

  Nanos waiting = 0;
  Nanos held_from = 0;
  CallIndex previous = kNone;
  for (const Occurrence& copy : copies) {
    if (std::exchange(previous, copy.call) != copy.call) {
      held_from = evidence.trace.calls[copy.call].time.start;
    }
    waiting += TimeBeforeStaging(evidence, copy, held_from);
    held_from += copy.blocked;
  }
  finding.blocked_parts = {{"waiting", waiting}, {"staging", finding.blocked - waiting}};

  const auto is_one_off = [&](const FindingInPhase& share) {
    const Phase& phase = evidence.program.outline.phases[share.phase];
    if (IsScalarReadBack(evidence.trace.ops[worst.op])) return false;  // Its cost is the wait.
    return !phase.IsWork() || (phase.steps.empty() && share.count <= kFewCopies);
  };
  if (std::ranges::all_of(finding.phases, is_one_off)) {
    finding.fix_note +=
        " This pays only if the buffers are used again: for a single copy, pinning costs more than "
        "it saves.";
  }
  if (IsMostlyPageFaults(evidence, copies, finding.blocked - waiting)) {
    finding.fix_note +=
        " Most of this time is page faults, because the downloads fill memory that was just "
        "allocated. Reusing any buffer, even a pageable one, is enough to avoid those.";
  }
  if (evidence.trace.devices[evidence.trace.DeviceOf(evidence.trace.ops[worst.op])].integrated) {
    finding.fix_note +=
        " This GPU shares the CPU's memory, so also try mapped memory in place of the copies, and "
        "measure both.";
  }
}

// Pinning takes away the wait that staging was. Where the program has a wait of its own for the
// copy, it still has that one, and so cannot touch the buffer too soon.
std::vector<Change> CheckThatCopiesAreAwaited(const Evidence& evidence, Occurrences copies) {
  std::vector<Change> changes;
  changes.reserve(copies.size());
  for (const Occurrence& copy : copies) {
    const bool is_awaited = evidence.trace.calls[copy.call].kind == CallKind::kCopy ||
                            evidence.program.transfers.IsAwaited(copy.call);
    changes.push_back(is_awaited ? Change::kLocal : Change::kUnchecked);
  }
  return changes;
}

// How many buffers there are cannot be seen, but it takes two of the largest to overlap their
// copies.
Nanos CostOfPinning(const Evidence& evidence, Occurrences copies) {
  // cudaMallocHost takes 10 ms for 16 MiB.
  constexpr double kNanosPerByte = 0.6;
  uint64_t largest = 0;
  for (const Occurrence& copy : copies)
    largest = std::max(largest, evidence.trace.ops[copy.op].bytes);
  return std::llround(2 * kNanosPerByte * static_cast<double>(largest));
}

}  // namespace

const Rule kPageableCopy = {
    .name = "pageable-copy",
    .fix =
        "allocate these buffers once as pinned memory (cudaMallocHost), "
        "and wait for each copy before reusing or reading its buffer.",
    .condition =
        "the buffers are pinned once, and the host does not use one while it is being copied",
    .remedy = Remedy::kPin,
    .find = FindPageableCopies,
    .apply_fix = PinCopies,
    .describe = DescribePageableCopies,
    .check_changes = CheckThatCopiesAreAwaited,
    .cost_once = CostOfPinning,
};

}  // namespace traceanalyze
