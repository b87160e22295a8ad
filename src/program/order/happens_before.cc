#include "program/order/happens_before.h"

#include <algorithm>
#include <utility>

namespace traceanalyze {
namespace {

bool TookEffect(const Call& call) {
  const bool is_query = call.kind == CallKind::kEventQuery || call.kind == CallKind::kStreamQuery;
  return call.result == CallResult::kSuccess || (call.result == CallResult::kUnknown && !is_query);
}

bool HidesOrder(const Call& call) {
  switch (call.kind) {
    case CallKind::kStreamWaitValue:
      return true;
    case CallKind::kEventRecord:
    case CallKind::kStreamWaitEvent:
    case CallKind::kStreamSync:
    case CallKind::kStreamQuery:
      return call.stream == kNone;
    default:
      return false;
  }
}

enum class HostWait : uint8_t { kNothing, kEarlierWork, kOwnWork };

// What has ended by the time that a copy or memset call returns.
HostWait HostWaitOf(CallKind kind, const Op& op) {
  if (kind == CallKind::kMemset) {
    return op.destination == MemoryKind::kPinned ? HostWait::kOwnWork : HostWait::kNothing;
  }
  // The driver can fill pageable memory only while it has the calling thread.
  if (op.direction == Direction::kOnHost || op.destination == MemoryKind::kPageable) {
    return HostWait::kOwnWork;
  }
  if (kind != CallKind::kCopy || !op.CrossesLink()) return HostWait::kNothing;
  return op.source == MemoryKind::kPageable ? HostWait::kEarlierWork : HostWait::kOwnWork;
}

}  // namespace

absl::flat_hash_set<CallIndex> FindFreesWithoutWait(const Trace& trace) {
  absl::flat_hash_set<CallIndex> frees(trace.memory.frees_of_null.begin(),
                                       trace.memory.frees_of_null.end());
  for (const Allocation& allocation : trace.memory.allocations) {
    if (allocation.freed_by != kNone &&
        trace.calls[allocation.made_by].kind == CallKind::kPoolAlloc &&
        trace.calls[allocation.freed_by].kind == CallKind::kDeviceFree) {
      frees.insert(allocation.freed_by);
    }
  }
  for (CallIndex index = 0; index < trace.calls.size(); ++index) {
    const Call& call = trace.calls[index];
    if (call.kind == CallKind::kDeviceFree && trace.strings[call.name].ends_with("MemRelease")) {
      frees.insert(index);
    }
  }
  return frees;
}

HappensBefore::HappensBefore(const Trace& trace, const CallWork& work, Listener listener)
    : trace_(trace),
      work_(work),
      listener_(std::move(listener)),
      frees_without_wait_(FindFreesWithoutWait(trace)),
      streams_(trace.streams.size()),
      contexts_(trace.contexts.size()),
      contexts_of_process_(trace.processes.size()),
      finished_(trace.streams.size()),
      has_hidden_order_(trace.processes.size(), trace.losses[Loss::kDroppedRecords] > 0 ||
                                                    trace.losses[Loss::kDamagedChunks] > 0) {
  for (ProcessIndex process = 0; process < trace.processes.size(); ++process) {
    if (trace.processes[process].hides_order) has_hidden_order_[process] = true;
  }
  for (ContextIndex context = 0; context < trace.contexts.size(); ++context) {
    contexts_of_process_[trace.contexts[context].process].push_back(context);
  }
  for (StreamIndex index = 0; index < trace.streams.size(); ++index) {
    const Stream& stream = trace.streams[index];
    if (stream.kind == StreamKind::kLegacy) contexts_[stream.context].legacy = index;
  }
  for (const Call& call : trace.calls) {
    if (!TookEffect(call)) continue;
    if (call.event_record != kNone) ++events_[call.event_record].waits_left;
    if (HidesOrder(call)) has_hidden_order_[trace.ProcessOf(call)] = true;
  }
  for (const EventLink& link : trace.memory.event_links) {
    if (TookEffect(trace.calls[link.wait])) ++events_[link.record].waits_left;
  }
}

void HappensBefore::AdvanceTo(CallIndex index) {
  present_ = index;
  const Call& call = trace_.calls[index];
  if (std::ranges::binary_search(trace_.memory.calls_after_gaps, index)) {
    HostLearns(call.time.start, AllWorkOf(trace_.ProcessOf(call)));
  }
  ReturnBy(call.time.start);
  if (TookEffect(call)) Apply(index, call);
}

void HappensBefore::ReturnBy(Nanos moment) {
  for (auto wait = waits_in_progress_.begin();
       wait != waits_in_progress_.end() && wait->first <= moment;
       wait = waits_in_progress_.erase(wait)) {
    Finish(wait->first, wait->second);
  }
}

bool HappensBefore::IsFinished(CallIndex earlier) const {
  const StreamIndex stream = trace_.calls[earlier].stream;
  return stream != kNone && earlier < finished_[stream];
}

bool HappensBefore::Precedes(CallIndex earlier) const {
  const StreamIndex from = trace_.calls[earlier].stream;
  const StreamIndex to = trace_.calls[present_].stream;
  if (from == kNone || to == kNone) return false;
  if (from == to || earlier < finished_[from]) return true;
  const Clock& clock = streams_[to].after;
  const auto prefix = std::ranges::lower_bound(clock, from, {}, &Prefix::stream);
  return prefix != clock.end() && prefix->stream == from && earlier < prefix->end;
}

void HappensBefore::Apply(CallIndex index, const Call& call) {
  switch (call.kind) {
    case CallKind::kDeviceFree:
    case CallKind::kHostUnpin:
      if (frees_without_wait_.contains(index)) return;
      return HostLearns(call.time.end, AllWorkOf(trace_.ProcessOf(call)));
    case CallKind::kEventSync:
    case CallKind::kEventQuery:
      return HostLearns(call.time.end, TakeAwaitedClock());
    case CallKind::kDeviceSync:
    case CallKind::kContextRecordEvent:
    case CallKind::kContextWaitEvent:
      return ApplyToContexts(call);
    default:
      if (call.stream != kNone) ApplyToStream(index, call);
  }
}

void HappensBefore::ApplyToContexts(const Call& call) {
  const std::vector<ContextIndex> contexts = ContextsOf(call);
  if (call.kind == CallKind::kContextWaitEvent) {
    const Clock awaited = TakeAwaitedClock();
    for (const ContextIndex context : contexts) {
      Merge(contexts_[context].after, awaited);
      ++contexts_[context].waits;
    }
    return;
  }
  std::vector<Prefix> work = WorkOf(contexts);
  if (call.kind == CallKind::kDeviceSync) return HostLearns(call.time.end, std::move(work));

  // A clock has each stream once, with its longest prefix.
  std::ranges::sort(work, {}, [](Prefix prefix) { return std::pair(prefix.stream, ~prefix.end); });
  const auto same_stream = [](Prefix a, Prefix b) { return a.stream == b.stream; };
  work.erase(std::unique(work.begin(), work.end(), same_stream), work.end());
  RecordEvent(std::move(work));
}

void HappensBefore::ApplyToStream(CallIndex index, const Call& call) {
  const StreamIndex stream = call.stream;
  switch (call.kind) {
    case CallKind::kStreamSync:
    case CallKind::kStreamQuery:
      return HostLearns(call.time.end, WorkAheadIn(stream));
    case CallKind::kEventRecord:
    case CallKind::kStreamWaitEvent:
    case CallKind::kGraphLaunch:  // Its event nodes count as waits before it and records after it.
      Enqueue(index, stream);
      if (const Clock awaited = TakeAwaitedClock(); !awaited.empty()) {
        Merge(streams_[stream].after, awaited);
      }
      if (events_.contains(index)) RecordEvent(ClockOf(stream));
      return;
    case CallKind::kHostFunction: {
      // The function may tell any thread that the stream has got this far.
      Enqueue(index, stream);
      const Nanos ran = std::max(call.time.end, streams_[stream].last_op_end);
      Clock ahead = {{stream, index}};  // The function itself may go on for any time.
      Merge(ahead, streams_[stream].after);
      return HostLearns(ran, std::move(ahead));
    }
    case CallKind::kCopy:
    case CallKind::kCopyAsync:
    case CallKind::kMemset:
      return ApplyCopyOrMemset(index, call);
    case CallKind::kMemsetAsync:
    case CallKind::kLaunch:
    case CallKind::kStreamWaitValue:
    case CallKind::kPoolAlloc:
    case CallKind::kPoolFree:
      return Enqueue(index, stream);
    default:
      return;
  }
}

void HappensBefore::ApplyCopyOrMemset(CallIndex index, const Call& call) {
  const std::span<const OpIndex> ops = work_.OpsOf(index);
  if (ops.empty()) return Enqueue(index, call.stream);
  const Op& op = trace_.ops[ops.front()];

  // cudaMemcpyPeer is ordered against all the work of up to three devices, which are not recorded.
  const bool fences_all = call.kind == CallKind::kCopy && op.direction == Direction::kPeer;
  if (fences_all) Finish(call.time.start, {index, AllWorkOf(trace_.ProcessOf(call))});
  const HostWait wait = fences_all ? HostWait::kOwnWork : HostWaitOf(call.kind, op);
  if (wait == HostWait::kEarlierWork) HostLearns(call.time.end, WorkAheadIn(call.stream));
  Enqueue(index, call.stream);
  if (wait == HostWait::kOwnWork) HostLearns(call.time.end, ClockOf(call.stream));
}

void HappensBefore::FenceWithLegacy(StreamIndex stream) {
  ContextState& context = contexts_[trace_.streams[stream].context];
  StreamState& state = streams_[stream];
  if (stream == context.legacy) {
    for (const StreamIndex blocking : std::exchange(context.unfenced, {})) {
      Merge(state.after, ClockOf(blocking));
      streams_[blocking].is_unfenced = false;
    }
  } else if (context.legacy != kNone && trace_.streams[stream].kind != StreamKind::kNonBlocking &&
             state.legacy_seen != streams_[context.legacy].end) {
    state.legacy_seen = streams_[context.legacy].end;
    Merge(state.after, ClockOf(context.legacy));
  }
}

void HappensBefore::Enqueue(CallIndex index, StreamIndex stream) {
  FenceWithLegacy(stream);
  StreamState& state = streams_[stream];
  state.end = index + 1;
  for (const OpIndex op : work_.OpsOf(index)) {
    state.last_op_end = std::max(state.last_op_end, trace_.ops[op].time.end);
  }
  ContextState& context = contexts_[trace_.streams[stream].context];
  if (std::exchange(state.context_waits_seen, context.waits) != context.waits) {
    Merge(state.after, context.after);
  }
  if (!std::exchange(state.is_busy, true)) context.busy.push_back(stream);
  if (stream != context.legacy && trace_.streams[stream].kind != StreamKind::kNonBlocking &&
      !std::exchange(state.is_unfenced, true)) {
    context.unfenced.push_back(stream);
  }
}

void HappensBefore::Merge(Clock& into, const Clock& other) const {
  Clock merged;
  merged.reserve(std::max(into.size(), other.size()) + 1);
  auto a = into.cbegin();
  auto b = other.begin();
  while (a != into.cend() || b != other.end()) {
    Prefix next = b == other.end() || (a != into.cend() && a->stream <= b->stream) ? *a++ : *b++;
    if (b != other.end() && b->stream == next.stream) next.end = std::max(next.end, b++->end);
    if (next.end > finished_[next.stream]) merged.push_back(next);
  }
  into = std::move(merged);
}

HappensBefore::Clock HappensBefore::ClockOf(StreamIndex stream) const {
  Clock clock = {{stream, streams_[stream].end}};
  Merge(clock, streams_[stream].after);
  return clock;
}

std::vector<HappensBefore::Prefix> HappensBefore::WorkAheadIn(StreamIndex stream) const {
  const ContextState& context = contexts_[trace_.streams[stream].context];
  std::vector<Prefix> work = context.after;
  const auto add = [&](StreamIndex ahead) {
    work.push_back({ahead, streams_[ahead].end});
    work.insert(work.end(), streams_[ahead].after.begin(), streams_[ahead].after.end());
  };
  add(stream);
  if (stream == context.legacy) {
    for (const StreamIndex blocking : context.unfenced) {
      if (streams_[blocking].end > finished_[blocking]) add(blocking);
    }
  } else if (context.legacy != kNone && trace_.streams[stream].kind != StreamKind::kNonBlocking) {
    add(context.legacy);
  }
  return work;
}

void HappensBefore::RecordEvent(Clock clock) {
  if (const auto event = events_.find(present_); event != events_.end()) {
    event->second.clock = std::move(clock);
  }
}

// An event that was never recorded, or only before the trace began, orders none of its work.
HappensBefore::Clock HappensBefore::TakeClockOfRecord(CallIndex record) {
  const auto event = events_.find(record);
  if (event == events_.end()) return {};
  if (--event->second.waits_left > 0) return event->second.clock;
  return std::move(events_.extract(event).mapped().clock);
}

HappensBefore::Clock HappensBefore::TakeAwaitedClock() {
  Clock awaited = TakeClockOfRecord(trace_.calls[present_].event_record);
  const std::vector<EventLink>& links = trace_.memory.event_links;
  for (auto link = std::ranges::lower_bound(links, present_, {}, &EventLink::wait);
       link != links.end() && link->wait == present_; ++link) {
    Merge(awaited, TakeClockOfRecord(link->record));
  }
  return awaited;
}

// A call whose context is not known may order any, so it is taken to order them all.
std::vector<ContextIndex> HappensBefore::ContextsOf(const Call& call) const {
  std::vector<ContextIndex> contexts = contexts_of_process_[trace_.ProcessOf(call)];
  if (call.stream == kNone) return contexts;
  const Context& own = trace_.contexts[trace_.streams[call.stream].context];
  std::erase_if(contexts, [&](ContextIndex index) {
    const Context& other = trace_.contexts[index];
    return &other != &own && (own.is_green || !other.is_green || other.device != own.device);
  });
  return contexts;
}

void HappensBefore::AddBusyStreams(ContextIndex context, std::vector<Prefix>& work) {
  work.insert(work.end(), contexts_[context].after.begin(), contexts_[context].after.end());
  std::erase_if(contexts_[context].busy, [&](StreamIndex stream) {
    StreamState& state = streams_[stream];
    state.is_busy = state.end > finished_[stream];
    if (!state.is_busy) return true;
    work.push_back({stream, state.end});
    for (const Prefix prefix : state.after) {
      if (trace_.streams[prefix.stream].context != context) work.push_back(prefix);
    }
    return false;
  });
}

std::vector<HappensBefore::Prefix> HappensBefore::WorkOf(
    const std::vector<ContextIndex>& contexts) {
  std::vector<Prefix> work;
  for (const ContextIndex context : contexts) AddBusyStreams(context, work);
  return work;
}

std::vector<HappensBefore::Prefix> HappensBefore::AllWorkOf(ProcessIndex process) {
  return WorkOf(contexts_of_process_[process]);
}

void HappensBefore::HostLearns(Nanos moment, std::vector<Prefix> work) {
  if (!work.empty()) waits_in_progress_.emplace(moment, Wait{present_, std::move(work)});
}

void HappensBefore::Finish(Nanos moment, const Wait& wait) {
  for (const auto [stream, end] : wait.work) {
    if (end <= finished_[stream]) continue;
    finished_[stream] = end;
    if (listener_) listener_(stream, end, wait.call, moment);
  }
}

}  // namespace traceanalyze
