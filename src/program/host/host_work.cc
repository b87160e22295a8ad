#include "program/host/host_work.h"

#include <algorithm>

#include "program/frame_origin.h"

namespace traceanalyze {
namespace {

// When each thread was inside a range that has this role.
std::vector<IntervalSet> TimeInRole(const Trace& trace, const Meanings& meanings, Role role) {
  std::vector<IntervalSet> of_thread(trace.threads.size());
  for (const Range& range : trace.ranges) {
    if (range.thread != kNone && meanings.Of(range).Has(role))
      of_thread[range.thread].Append(range.time);
  }
  return of_thread;
}

Activity ActivityInState(const Trace& trace, const HostSample& sample) {
  switch (sample.state) {
    case HostState::kSleeping:
      return Activity::kSleep;
    case HostState::kAwaitingOutside:
    case HostState::kReadingFile:
    case HostState::kWritingFile:
      return Activity::kIo;
    case HostState::kAwaitingThread:
    case HostState::kBlocked:
      return Activity::kLock;
    case HostState::kAwaitingGil:
      return Activity::kGil;
    case HostState::kDescheduled:
      return Activity::kDescheduled;
    case HostState::kRunning:
    case HostState::kMovingMemory:
    case HostState::kInKernel:
      break;
  }
  const bool in_python = sample.state == HostState::kRunning && sample.stack != kNone &&
                         trace.frames[trace.stacks[sample.stack].frame].is_python;
  return in_python ? Activity::kPython : Activity::kNative;
}

// What keeps a thread from running at all comes first, then what it works for, and then its state.
std::vector<Activity> FindActivities(const Trace& trace, const Meanings& meanings,
                                     const TransferWork& transfers) {
  const std::vector<IntervalSet> loading = TimeInRole(trace, meanings, Role::kInput);
  const std::vector<IntervalSet> compiling = TimeInRole(trace, meanings, Role::kCompilation);
  const auto activity_of = [&](Index index) {
    const HostSample& sample = trace.host_samples[index];
    const Activity plain = ActivityInState(trace, sample);
    if (sample.collects_garbage) return Activity::kGc;
    if (plain == Activity::kGil || plain == Activity::kDescheduled) return plain;
    const Roles roles = meanings.OfStack(sample.stack);
    const Nanos middle = sample.time.start + sample.time.duration() / 2;
    if (roles.Has(Role::kCompilation) || compiling[sample.thread].Contains(middle))
      return Activity::kCompile;
    if (roles.Has(Role::kInput) || loading[sample.thread].Contains(middle)) return Activity::kInput;
    return transfers.IsCopying(index) || roles.Has(Role::kCopying) ? Activity::kCopying : plain;
  };
  std::vector<Activity> activities(trace.host_samples.size());
  for (Index index = 0; index < activities.size(); ++index) activities[index] = activity_of(index);
  return activities;
}

}  // namespace

HostWork::HostWork(const Trace& trace, const Meanings& meanings, const SiteLocator& sites)
    : trace_(trace),
      looks_(trace),
      transfers_(trace, meanings, looks_),
      in_users_code_(trace.host_samples.size()) {
  if (looks_.empty()) return;
  activities_ = FindActivities(trace, meanings, transfers_);

  std::vector<Nanos> in_script(trace.threads.size());
  for (Index index = 0; index < trace.host_samples.size(); ++index) {
    const HostSample& sample = trace.host_samples[index];
    if (!sites.HasUsersFrame(sample.stack)) continue;
    in_users_code_.Set(index);
    in_script[sample.thread] += looks_.TimeOf(index).duration();
  }
  script_threads_.resize(trace.processes.size(), kNone);
  for (ThreadIndex thread = 0; thread < in_script.size(); ++thread) {
    ThreadIndex& most = script_threads_[trace.threads[thread].process];
    if (in_script[thread] > (most == kNone ? 0 : in_script[most])) most = thread;
  }
}

bool HostWork::AwaitsItsTurn(Index sample, bool is_handed_to) const {
  const HostState state = trace_.host_samples[sample].state;
  return (state == HostState::kAwaitingThread || state == HostState::kBlocked) &&
         (is_handed_to || !in_users_code_[sample]);
}

StackIndex HostWork::ScriptStackOf(Index index) const {
  const HostSample& sample = trace_.host_samples[index];
  const ThreadIndex script = script_threads_[trace_.threads[sample.thread].process];
  if (in_users_code_[index] || script == kNone || script == sample.thread) return kNone;
  const Index meanwhile = looks_.At(script, sample.time.start);
  return meanwhile != kNone && in_users_code_[meanwhile] ? trace_.host_samples[meanwhile].stack
                                                         : kNone;
}

Nanos HostWork::Explain(ThreadIndex thread, ThreadIndex before, Interval time,
                        absl::FunctionRef<void(Look)> visit) const {
  const ThreadIndex other =
      before != kNone ? before : script_threads_[trace_.threads[thread].process];
  const Nanos watched = looks_.WatchedWithin(thread, time);
  if (other == kNone || other == thread) {
    looks_.ForEach(thread, time, visit);
    return watched;
  }
  // A thread is watched only from its first call, and the other speaks for it until then.
  if (2 * watched < looks_.WatchedWithin(other, time)) return Explain(other, kNone, time, visit);
  looks_.ForEach(thread, time, [&](Look look) {
    if (!AwaitsItsTurn(look.sample, before != kNone)) return visit(look);
    const Interval waits = trace_.host_samples[look.sample].time;
    if (waits.duration() == 0) {
      const Index instead = looks_.At(other, waits.start);
      return visit({instead != kNone ? instead : look.sample, look.weight});
    }
    const Interval both = {std::max(waits.start, time.start), std::min(waits.end, time.end)};
    look.weight -= Explain(other, kNone, both, visit);
    if (look.weight > 0) visit(look);
  });
  return watched;
}

}  // namespace traceanalyze
