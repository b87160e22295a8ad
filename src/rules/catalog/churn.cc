#include "rules/catalog/churn.h"

#include <utility>

namespace traceanalyze {

std::vector<Occurrence> FindChurn(const Evidence& evidence,
                                  absl::FunctionRef<Churn(CallIndex)> classify) {
  // A round is the calls between one GPU operation and the next.
  struct Rounds {
    size_t calls = 0;
    size_t count = 0;
    bool counted = false;
    void Note() {
      ++calls;
      count += std::exchange(counted, true) ? 0 : 1;
    }
  };
  Rounds acquiring;
  Rounds releasing;

  std::vector<Occurrence> found;
  for (CallIndex call = 0; call < evidence.trace.calls.size(); ++call) {
    const Call& made = evidence.trace.calls[call];
    if (made.kind != CallKind::kOther && made.kind <= CallKind::kGraphLaunch) {
      acquiring.counted = releasing.counted = false;
      continue;
    }
    if (!evidence.IsJudged(call)) continue;
    const Churn churn = classify(call);
    // Within a range that the user named, the loop's first and last rounds count too.
    if (churn == Churn::kNeither || !(evidence.model.scope.range || evidence.IsMidRun(call)))
      continue;
    (churn == Churn::kAcquires ? acquiring : releasing).Note();
    if (made.kind == CallKind::kPoolFree) continue;  // It shows the loop, but costs nothing.

    const Edge* wait = evidence.WaitIn(call, EdgeKind::kImplicitSync);
    found.push_back({.call = call,
                     .blocker = wait == nullptr ? kNone : evidence.graph.OpAt(wait->from),
                     .blocked = made.time.duration()});
  }

  // Libraries call cudaFree(0) to start up, so a few releases among many acquisitions are no cycle.
  const bool cycles =
      acquiring.count >= 2 && releasing.count >= 2 && 2 * releasing.calls >= acquiring.calls;
  const bool grows =
      evidence.steps && acquiring.count >= 3 && 2 * acquiring.count > evidence.steps->times.size();
  if (!cycles && !grows) found.clear();
  return found;
}

void HoistCalls(const Evidence& evidence, Occurrences calls, Edit& edit) {
  for (const Occurrence& call : calls) {
    // A last release may be the program's only wait for its results.
    if (evidence.IsFollowedByWork(call.call)) {
      DropWaits(evidence.graph, call.call, EdgeKind::kImplicitSync, edit);
    }
    CutCallCost(evidence.graph, call.call, 0, edit);
  }
}

}  // namespace traceanalyze
