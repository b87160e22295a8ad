#include "readers/recording/calls.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <string_view>
#include <utility>

#include "readers/cupti_values.h"
#include "trace/sort_records.h"

namespace traceanalyze {

void RecordedCalls::Take(const format::CallRecord& record, StackIndex stack) {
  const CallName name = definitions_.FunctionName(record.name);
  HeldCall held = {.call = {.time = TimeOf(record),
                            .name = name.name,
                            .thread = definitions_.Thread(record.thread),
                            .stack = stack,
                            .kind = name.kind,
                            .result = ResultOf(static_cast<int64_t>(record.result)),
                            .stack_is_sampled = record.stack_is_sampled != 0},
                   .event = record.event,
                   .correlation = static_cast<Correlation>(record.correlation),
                   .step = StepOf(record, name.kind)};
  const bool is_on_context = name.kind == CallKind::kDeviceSync ||
                             name.kind == CallKind::kContextRecordEvent ||
                             name.kind == CallKind::kContextWaitEvent;
  if (record.stream != 0 || (is_on_context && record.context != 0)) {
    held.call.stream = definitions_.StreamOf(record);
  }
  if (name.kind == CallKind::kLaunch && record.result == 0 && builder_.Owns(held.call.time.start)) {
    launch_times_.push_back(held.call.time.start);
  }

  const bool can_be_captured = record.stream != 0 && name.kind != CallKind::kStreamSync &&
                               name.kind != CallKind::kStreamQuery;
  if (can_be_captured || record.event != 0 || held.step != Step::kCall) {
    held_.push_back(held);
  } else {
    builder_.AddCall(held.call, name, held.correlation);
  }
}

RecordedCalls::Step RecordedCalls::StepOf(const format::CallRecord& record, CallKind kind) {
  const bool makes_event_node = record.graph_node != 0 && record.event != 0;
  if (kind != CallKind::kOther && !makes_event_node) return Step::kCall;
  const std::string_view name = definitions_.Text(record.name);
  const auto mentions = [name](std::string_view word) { return name.find(word) != name.npos; };
  if (makes_event_node) {
    graph_events_.AddNode(record.graph_node, {record.event, mentions("Record")});
    return Step::kMakeEventNode;
  }
  for (const char* update : {"SetEvent", "ExecUpdate", "GraphNodeSetParams", "ExecNodeSetParams"}) {
    if (mentions(update)) graph_events_.NoteUpdate();
  }
  if (mentions("BeginCapture")) return Step::kBeginCapture;
  if (name.ends_with("EndCapture")) return Step::kEndCapture;
  return name.ends_with("EventDestroy") ? Step::kDestroyEvent : Step::kCall;
}

uint64_t RecordedCalls::Finish() {
  graph_events_.Instantiate();
  SortRecords(held_, [](const HeldCall& held) {
    return std::pair(held.call.time.start, held.correlation);
  });
  for (const HeldCall& held : std::exchange(held_, {})) Replay(held);
  if (graph_events_.HidesOrder()) definitions_.NoteHiddenOrder();

  // A launch does not record its stream, so any made during a capture may have been captured.
  // Each capture's end becomes the latest so far, which lets one search find any that is open.
  for (size_t i = 1; i < captures_.size(); ++i) {
    captures_[i].end = std::max(captures_[i].end, captures_[i - 1].end);
  }
  return std::ranges::count_if(launch_times_, [&](Nanos time) {
    const auto after = std::ranges::upper_bound(captures_, time, {}, &Interval::start);
    return after == captures_.begin() || std::prev(after)->end <= time;
  });
}

bool RecordedCalls::IsCapturing(Index capture) const {
  return capture != kNone && captures_[capture].end == kLatestTime;
}

Index RecordedCalls::CaptureOf(StreamIndex stream) const {
  const auto found = capture_of_stream_.find(stream);
  return found != capture_of_stream_.end() && IsCapturing(found->second) ? found->second : kNone;
}

void RecordedCalls::Replay(HeldCall held) {
  Call& call = held.call;
  Index capture = CaptureOf(call.stream);
  if (held.step == Step::kDestroyEvent) {
    events_.erase(held.event);
    return;
  }
  if (held.step == Step::kBeginCapture && call.result == CallResult::kSuccess) {
    capture_of_stream_[call.stream] = captures_.size();
    captures_.push_back({call.time.start, kLatestTime});
  } else if (held.step == Step::kEndCapture) {
    // A capture that fails also ends, but a failed call's stream is not recorded.
    if (call.result == CallResult::kFailed && !captures_.empty()) capture = captures_.size() - 1;
    if (IsCapturing(capture)) captures_[capture].end = call.time.end;
  } else if (held.step == Step::kMakeEventNode) {
    call.kind = CallKind::kOther;
  } else if (call.kind == CallKind::kEventRecord || call.kind == CallKind::kContextRecordEvent) {
    events_[held.event] = {held.correlation, capture, call.kind == CallKind::kEventRecord};
  } else if (call.kind == CallKind::kGraphLaunch) {
    if (capture == kNone && call.result == CallResult::kSuccess) ReplayLaunch(held);
  } else if (const auto event = events_.find(held.event); event != events_.end()) {
    if (IsCapturing(event->second.capture) && call.kind == CallKind::kStreamWaitEvent) {
      capture = capture_of_stream_[call.stream] = event->second.capture;
    } else if (capture == kNone) {
      Bind(held, event->second);
    }
  }
  if (capture != kNone) call.kind = CallKind::kOther;
  if (call.kind == CallKind::kOther) call.stream = kNone;
  builder_.AddCall(call, {call.name, call.kind}, held.correlation);
}

// Its waits bind to what was recorded before it, even where it records the same event itself.
void RecordedCalls::ReplayLaunch(const HeldCall& held) {
  const std::span<const GraphEvents::Node> nodes = graph_events_.NodesOf(held.correlation);
  for (const GraphEvents::Node& node : nodes) {
    const auto event = events_.find(node.event);
    if (!node.records && event != events_.end()) Bind(held, event->second);
  }
  for (const GraphEvents::Node& node : nodes) {
    if (node.records) events_[node.event] = {.record = held.correlation, .is_plain = false};
  }
}

void RecordedCalls::Bind(const HeldCall& wait, const Event& event) {
  if (event.capture != kNone) return;
  const Call& call = wait.call;
  if (event.is_plain && call.kind != CallKind::kGraphLaunch &&
      call.kind != CallKind::kContextWaitEvent) {
    builder_.AddCallDetail({.process = definitions_.process(),
                            .correlation = wait.correlation,
                            .near = call.time.start,
                            .record_correlation = event.record});
  } else {
    builder_.AddMemoryFacts(definitions_.process(), call.time.start,
                            {.event_links = {{event.record, wait.correlation}}});
  }
}

}  // namespace traceanalyze
