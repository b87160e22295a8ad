#pragma once

#include <optional>
#include <vector>

#include "analysis/replay/run_model.h"
#include "analysis/steps.h"

namespace traceanalyze {

// What a rule may look at, and the questions that rules share.
class Evidence {
 public:
  Evidence(const RunModel& run, std::optional<Steps> found_steps);

  const RunModel& model;
  const Trace& trace;
  const WaitGraph& graph;
  const std::optional<Steps> steps;
  const bool is_paced;  // The steps start when something outside the program says.

  // The steady state where there are steps, and otherwise the window.
  Interval judged_time() const { return steps ? steps->steady : model.scope.window; }

  // Whether a call, or an operation by its call, can be at fault: it is in the scope and the graph,
  // and neither start-up nor tear-down.
  bool IsJudged(CallIndex call) const {
    return call != kNone && model.scope.has_call[call] &&
           graph.nodes_of_call[call].first != kNone &&
           issued_.Contains(trace.calls[call].time.start);
  }
  bool IsJudged(const Op& op) const { return !op.IsMigration() && IsJudged(op.call); }

  // Whether a call comes after the scope's first issue of GPU work, and before its last. A wait
  // that does not is for the program's results, and an allocation is set-up.
  bool IsMidRun(CallIndex call) const;
  bool IsFollowedByWork(CallIndex call) const;

  // The wait of this kind in a call, or null.
  const Edge* WaitIn(CallIndex call, EdgeKind kind) const;
  // How much sooner an operation's node could have started but for `edge`.
  Nanos DelayBy(NodeIndex node, const Edge& edge) const;
  // The call's time less its waits and what the recorder took.
  Nanos OwnCost(CallIndex call) const;

  // The first operation that a call issued, and the first that its thread issued afterwards.
  OpIndex OpIssuedBy(CallIndex call) const;
  OpIndex OpIssuedAfter(CallIndex call) const;

  // A stream synchronization straight after an upload makes that upload a blocking copy, which is
  // how frameworks build one. Returns the upload, or kNone.
  OpIndex UploadAwaitedBy(CallIndex call) const;

 private:
  struct CallSpan {
    CallIndex first = kNone;
    CallIndex last = 0;
  };

  Interval issued_;
  std::vector<CallSpan> issuing_calls_;  // For each process.
};

// A download of a number or two, which the host wants for its value and not for its bytes.
inline bool IsScalarReadBack(const Op& op) {
  return op.direction == Direction::kDownload && op.bytes <= 64;
}

}  // namespace traceanalyze
