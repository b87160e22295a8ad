#include "rules/long_calls.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace traceanalyze {

std::vector<LongCall> FindLongCalls(const Evidence& evidence) {
  const Program& program = evidence.program;
  // In a run of a few milliseconds, an ordinary first launch would be a twentieth.
  const Nanos least = std::max(program.RunTime() / 20, 5 * kMillisecond);

  // A call may have begun long before its segment.
  const Interval window = {program.trace.segment.IsFirst() ? program.scope.window.start : 0,
                           program.scope.window.end};

  std::vector<std::pair<Nanos, CallIndex>> longest;
  for (CallIndex index = 0; index < program.trace.calls.size(); ++index) {
    const Call& call = program.trace.calls[index];
    if (call.time.duration() < least || call.time.OverlapWith(window) < least) continue;
    if (!program.trace.segment.Owns(call)) continue;
    if (!program.scope.has_call[index] || evidence.graph.nodes_of_call[index].first == kNone)
      continue;
    const OpIndex op = evidence.OpIssuedBy(index);
    if (op != kNone && program.trace.ops[op].kind == OpKind::kCopy) continue;
    if (evidence.OwnCost(index) >= least) longest.emplace_back(evidence.OwnCost(index), index);
  }
  std::ranges::sort(longest, std::greater());
  longest.resize(std::min(longest.size(), kMostLongCalls));

  std::vector<LongCall> calls;
  for (const auto& [cost, index] : longest) {
    const Call& call = program.trace.calls[index];
    calls.push_back({program.sites.Describe(index), call.time, program.outline.RunOf(call).phase});
  }
  return calls;
}

}  // namespace traceanalyze
