#include "analysis/graph/stream_order.h"

#include <utility>

namespace traceanalyze {

StreamOrder::StreamOrder(const Trace& trace, WaitGraph& graph)
    : trace_(trace),
      graph_(graph),
      streams_(trace.streams.size()),
      contexts_(trace.contexts.size()) {
  for (StreamIndex index = 0; index < trace.streams.size(); ++index) {
    const Stream& stream = trace.streams[index];
    if (stream.kind == StreamKind::kLegacy) contexts_[stream.context].legacy = index;
  }
}

std::span<const Edge> StreamOrder::Prerequisites(StreamIndex stream) {
  ApplyFences(stream);
  return streams_[stream].frontier;
}

void StreamOrder::Advance(StreamIndex stream, std::span<const Edge> tails) {
  streams_[stream].frontier.assign(tails.begin(), tails.end());
  MarkUsed(stream);
}

void StreamOrder::RecordEvent(CallIndex record, StreamIndex stream) {
  events_[record] = StreamDone(stream);
  MarkUsed(stream);
}

void StreamOrder::WaitForEvent(StreamIndex stream, CallIndex record) {
  ApplyFences(stream);
  if (const NodeIndex event = EventDone(record); event != kNone && event != kOrigin) {
    streams_[stream].frontier.push_back(Edge{.from = event, .kind = EdgeKind::kEvent});
  }
  MarkUsed(stream);
}

NodeIndex StreamOrder::EventDone(CallIndex record) const {
  const auto found = events_.find(record);
  return found == events_.end() ? kNone : found->second;
}

NodeIndex StreamOrder::StreamDone(StreamIndex stream) {
  ApplyFences(stream);
  return Collapse(stream);
}

NodeIndex StreamOrder::ContextDone(ContextIndex context) {
  ContextState& state = contexts_[context];
  if (state.unjoined.empty()) return state.done;
  std::vector<Edge> members = {Edge{.from = state.done}};
  for (const StreamIndex stream : state.unjoined) {
    members.push_back(Edge{.from = Collapse(stream)});
    streams_[stream].unjoined = false;
  }
  state.unjoined.clear();
  return state.done = graph_.AddJoin(members);
}

void StreamOrder::ApplyFences(StreamIndex stream) {
  ContextState& context = contexts_[trace_.streams[stream].context];
  StreamState& state = streams_[stream];
  const auto wait_for = [&](StreamIndex other) {
    const NodeIndex tail = Collapse(other);
    if (tail != kOrigin)
      state.frontier.push_back(Edge{.from = tail, .kind = EdgeKind::kLegacyStream});
  };

  if (stream == context.legacy) {
    for (const StreamIndex blocking : context.unfenced) {
      wait_for(blocking);
      streams_[blocking].unfenced = false;
    }
    context.unfenced.clear();
  } else if (trace_.streams[stream].kind == StreamKind::kBlocking &&
             state.fences_seen != context.fences) {
    wait_for(context.legacy);
    state.fences_seen = context.fences;
  }
}

void StreamOrder::MarkUsed(StreamIndex stream) {
  ContextState& context = contexts_[trace_.streams[stream].context];
  StreamState& state = streams_[stream];
  if (stream == context.legacy) ++context.fences;
  if (trace_.streams[stream].kind == StreamKind::kBlocking &&
      !std::exchange(state.unfenced, true)) {
    context.unfenced.push_back(stream);
  }
  if (!std::exchange(state.unjoined, true)) context.unjoined.push_back(stream);
}

// Replaces the stream's frontier with one node, and returns it.
NodeIndex StreamOrder::Collapse(StreamIndex stream) {
  std::vector<Edge>& frontier = streams_[stream].frontier;
  if (frontier.empty()) return kOrigin;
  if (frontier.size() > 1 || frontier[0].kind != EdgeKind::kStream) {
    frontier = {Edge{.from = graph_.AddJoin(frontier)}};
  }
  return frontier[0].from;
}

}  // namespace traceanalyze
