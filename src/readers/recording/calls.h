#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <vector>

#include "base/large_vector.h"
#include "format/records.h"
#include "readers/recording/definitions.h"
#include "readers/recording/graph_events.h"
#include "trace/trace_builder.h"

namespace traceanalyze {

// The span of a record with a start and a duration, whatever numbers a damaged file gives.
template <typename Record>
Interval TimeOf(const Record& record) {
  return {static_cast<Nanos>(record.start), static_cast<Nanos>(record.start + record.duration)};
}

// Adds one process's calls to the builder. What a call on a stream or an event means depends on the
// calls before it in any thread, so those are held back until all are known: a captured call only
// builds a graph, and a destroyed event's handle is used again.
class RecordedCalls {
 public:
  RecordedCalls(RecordedDefinitions& definitions, TraceBuilder& builder)
      : definitions_(definitions), builder_(builder), graph_events_(definitions.graphs()) {}

  void Take(const format::CallRecord& record, StackIndex stack);

  // Returns how many kernels the calls launched outside graphs, in the segment's own time.
  uint64_t Finish();

 private:
  enum class Step : uint8_t { kCall, kBeginCapture, kEndCapture, kDestroyEvent, kMakeEventNode };
  struct HeldCall {
    Call call;
    uint64_t event = 0;
    Correlation correlation = 0;
    Step step = Step::kCall;
  };
  struct Event {
    Correlation record = 0;  // The call that last recorded it.
    Index capture = kNone;   // If that call was captured.
    bool is_plain = true;    // That call records it in a stream, and does nothing else.
  };

  Step StepOf(const format::CallRecord& record, CallKind kind);
  void Replay(HeldCall held);
  void ReplayLaunch(const HeldCall& held);
  void Bind(const HeldCall& wait, const Event& event);
  Index CaptureOf(StreamIndex stream) const;
  bool IsCapturing(Index capture) const;

  RecordedDefinitions& definitions_;
  TraceBuilder& builder_;
  GraphEvents graph_events_;
  LargeVector<HeldCall> held_;
  std::vector<Nanos> launch_times_;

  std::vector<Interval> captures_;
  absl::flat_hash_map<StreamIndex, Index> capture_of_stream_;  // The last that it joined.
  absl::flat_hash_map<uint64_t, Event> events_;
};

}  // namespace traceanalyze
