// While the host waits it issues nothing, so the GPU runs dry when the wait ends.

#include <algorithm>

#include "base/units.h"
#include "rules/awaited_downloads.h"
#include "rules/catalog/catalog.h"
#include "rules/early_waits.h"
#include "rules/phrases.h"

namespace traceanalyze {
namespace {

// The edge by which a call waits in one of this rule's ways, or null.
const Edge* FindSynchronizingWait(const Evidence& evidence, CallIndex call) {
  for (const Edge& edge : evidence.graph.EdgesInto(evidence.graph.nodes_of_call[call].last)) {
    if (edge.kind == EdgeKind::kLaunchBlocking) return &edge;
    if (edge.kind == EdgeKind::kSynchronize && evidence.UploadAwaitedBy(call) == kNone)
      return &edge;
    const bool is_copy = edge.kind == EdgeKind::kBlockingCall || edge.kind == EdgeKind::kPageable;
    if (!is_copy || evidence.trace.calls[call].kind == CallKind::kGraphLaunch) continue;
    const Op& copy = evidence.trace.ops[evidence.graph.OpAt(edge.from)];
    if (IsScalarReadBack(copy) && !BlocksOnlyByBeingPageable(evidence, copy)) return &edge;
  }
  return nullptr;
}

// Each tensor of a checkpoint is written as it arrives, so the host has nothing to go on with.
bool AwaitsCheckpointData(const Evidence& evidence, CallIndex call) {
  return (evidence.TransferEndedBy(call) != nullptr || evidence.OpIssuedBy(call) != kNone) &&
         evidence.program.meanings.OfStack(evidence.trace.calls[call]).Has(Role::kCheckpoint);
}

std::vector<Occurrence> FindHostSyncs(const Evidence& evidence) {
  std::vector<Occurrence> found;
  for (CallIndex call = 0; call < evidence.trace.calls.size(); ++call) {
    if (!evidence.IsJudged(call) || evidence.round_trips.Has(call)) continue;
    const bool is_between_work = evidence.IsMidRun(call) && !evidence.EndsItsPhase(call);
    const bool is_early = evidence.WorkAfterEarlyWait(call) > 0;
    if (!evidence.IsMidRun(call) && !is_early) continue;
    const Edge* wait = FindSynchronizingWait(evidence, call);
    if (wait == nullptr || AwaitsCheckpointData(evidence, call)) continue;
    // A loop of queries has been waiting since before its last call.
    const Edge& entry = *evidence.WaitIn(call, EdgeKind::kThread);
    const Interval time = evidence.trace.calls[call].time;
    const bool polled = evidence.trace.calls[call].kind == CallKind::kEventQuery ||
                        evidence.trace.calls[call].kind == CallKind::kStreamQuery;
    const Nanos since = polled ? evidence.graph.ReleaseOf(entry) + entry.lag : time.start;
    // A framework's .item() is a blocking read-back and then a wait for it, and counts once.
    const AwaitedCopy* transfer = evidence.TransferEndedBy(call);
    const auto read_back = transfer == nullptr ? found.end()
                                               : std::ranges::lower_bound(found, transfer->issue,
                                                                          {}, &Occurrence::call);
    if (read_back != found.end() && read_back->call == transfer->issue) {
      const Occurrence both = {call,
                               read_back->op,
                               kNone,
                               read_back->blocker,
                               read_back->blocked + time.duration(),
                               read_back->found_since};
      found.erase(read_back);
      found.push_back(both);
      continue;
    }
    // A phase may wait for its own results before the next begins.
    if (!is_between_work && !is_early) continue;
    const bool was_always_found = is_between_work && !evidence.trace.calls[call].is_inferred;
    found.push_back({.call = call,
                     .op = evidence.OpIssuedBy(call),
                     .blocker = evidence.graph.OpAt(wait->from),
                     .blocked = time.end - since,
                     .found_since = was_always_found ? kFirstEdition : kSecondEdition});
  }
  // A single wait divides one piece of work from the next, unless it is only for a number.
  if (found.size() == 1) {
    found[0].found_since = kSecondEdition;
    if (found[0].op == kNone || !IsScalarReadBack(evidence.trace.ops[found[0].op])) found.clear();
  }
  return found;
}

void WaitOnceLater(const Evidence& evidence, Occurrences waits, Edit& edit) {
  const WaitGraph& graph = evidence.graph;
  for (const Occurrence& wait : waits) {
    const Op* op = wait.op == kNone ? nullptr : &evidence.trace.ops[wait.op];
    if (op == nullptr || op->call != wait.call) {
      DropWaits(graph, wait.call, EdgeKind::kSynchronize, edit);
      CutCallCost(graph, wait.call, 0, edit);
    }
    if (op == nullptr) continue;

    DropWaits(graph, op->call, EdgeKind::kLaunchBlocking, edit);
    if (IsScalarReadBack(*op)) {
      DropWaits(graph, op->call, EdgeKind::kBlockingCall, edit);
      DropWaits(graph, op->call, EdgeKind::kPageable, edit);
    }
    if (IsScalarReadBack(*op) || !op->IsPageable()) {
      CutCallCost(graph, op->call, graph.usual_issue_cost, edit);
    }
  }
}

void DescribeHostSyncs(const Evidence& evidence, Occurrences /*waits*/, const Occurrence& worst,
                       Finding& finding) {
  const bool is_early = evidence.WorkAfterEarlyWait(worst.call) > 0;
  finding.title = FormatCount(finding.count, "wait keeps", "waits keep") +
                  (is_early ? " the host from its own work" : " the host from issuing work ahead");
  finding.example.text = TellHostWait(evidence, worst);
  if (evidence.graph.launches_block) {
    finding.title = "every launch waits for its kernel, as under CUDA_LAUNCH_BLOCKING=1";
    finding.fix = "unset CUDA_LAUNCH_BLOCKING, which is for debugging.";
    finding.condition = "nothing in the program relies on launches that wait";
    finding.change = Change::kLocal;
  }
}

}  // namespace

const Rule kHostSync = {
    .name = "host-sync",
    .fix =
        "wait once, when the host needs the results. Order GPU work with streams and events, "
        "and leave a value on the GPU until the host has a use for it.",
    .condition = "the host's next work does not need the results that it waits for",
    .remedy = Remedy::kWaitLater,
    .find = FindHostSyncs,
    .apply_fix = WaitOnceLater,
    .describe = DescribeHostSyncs,
    .check_changes = CheckAwaitedDownloads,
    .checks_with_deep = true,
};

}  // namespace traceanalyze
