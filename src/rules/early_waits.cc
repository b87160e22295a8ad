#include "rules/early_waits.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "program/order/completions.h"
#include "rules/evidence.h"

namespace traceanalyze {
namespace {

// When the work ended that a call waits for besides doing its job, or zero.
Nanos EndOfAwaitedWork(const Evidence& evidence, CallIndex call) {
  Nanos end = 0;
  for (const Edge& edge : evidence.graph.EdgesInto(evidence.graph.nodes_of_call[call].last)) {
    if (edge.kind == EdgeKind::kBlockingCall || edge.kind == EdgeKind::kPageable ||
        edge.kind == EdgeKind::kImplicitSync) {
      end = std::max(end, evidence.graph.ReleaseOf(edge));
    }
  }
  return end;
}

bool IsSeenInUseBefore(const Trace& trace, CallIndex download, Nanos moment) {
  const auto watch = std::ranges::lower_bound(trace.memory.watches, download, {}, &Watch::call);
  return watch != trace.memory.watches.end() && watch->call == download && watch->touched &&
         EndOf(trace, *watch) < moment;
}

// A framework's copy and wait are a moment apart, unless the thread happens to lose its core. So
// such a pair counts only if most of those from its site do.
void DropChancePauses(const Evidence& evidence, const std::vector<CallIndex>& paired,
                      absl::flat_hash_map<CallIndex, Nanos>& early) {
  if (early.empty()) return;
  absl::flat_hash_map<uint64_t, int64_t> votes;
  for (const CallIndex call : paired) {
    votes[evidence.program.sites.KeyOf(call)] += early.contains(call) ? 1 : -1;
  }
  for (const CallIndex call : paired) {
    if (early.contains(call) && votes[evidence.program.sites.KeyOf(call)] <= 0) early.erase(call);
  }
}

}  // namespace

absl::flat_hash_map<CallIndex, Nanos> FindEarlyWaits(const Evidence& evidence) {
  const Trace& trace = evidence.trace;
  struct Blocked {
    CallIndex call = kNone;
    Nanos until = 0;
  };
  std::vector<Blocked> last_of_thread(trace.threads.size());
  absl::flat_hash_map<CallIndex, Nanos> early;
  std::vector<CallIndex> paired;
  for (CallIndex index = 0; index < trace.calls.size(); ++index) {
    const Call& call = trace.calls[index];
    if (!evidence.model.scope.has_call[index] || evidence.graph.nodes_of_call[index].last == kNone)
      continue;
    Blocked& last = last_of_thread[call.thread];
    if (!ExistsToWait(call.kind)) {
      const Nanos until = EndOfAwaitedWork(evidence, index);
      if (until > call.time.start) {
        last = {index, until};
      } else if (last.call != kNone && evidence.OpIssuedBy(index) != kNone) {
        last = {};
      }
      continue;
    }
    const Blocked blocked = std::exchange(last, {});
    if (blocked.call == kNone) continue;
    if (evidence.program.transfers.IsAwaited(blocked.call)) paired.push_back(blocked.call);

    const Interval between = {trace.calls[blocked.call].time.end, call.time.start};
    const Nanos work = between.duration() - evidence.model.recording.Within(call.thread, between);
    if (work < kSlowCall || between.end > evidence.model.scope.window.end) continue;
    const Edge* wait = evidence.WaitIn(index, EdgeKind::kSynchronize);
    if (wait != nullptr && evidence.graph.ReleaseOf(*wait) >= blocked.until &&
        !IsSeenInUseBefore(trace, blocked.call, between.end)) {
      early[blocked.call] = work;
    }
  }
  DropChancePauses(evidence, paired, early);
  return early;
}

bool BlocksOnlyByBeingPageable(const Evidence& evidence, const Op& copy) {
  return copy.IsPageable() && evidence.trace.calls[copy.call].kind == CallKind::kCopyAsync &&
         evidence.WorkAfterEarlyWait(copy.call) > 0;
}

}  // namespace traceanalyze
