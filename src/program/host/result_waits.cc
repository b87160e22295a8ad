#include "program/host/result_waits.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "program/host/looks.h"
#include "program/host/thread_calls.h"
#include "program/meanings.h"
#include "trace/renumber.h"

namespace traceanalyze {
namespace {

// A thread that is still asleep this long after its work has ended waits for something else, such
// as another thread's download.
constexpr Nanos kLongestWakeUp = 150 * kMicrosecond;

// A time between two calls of a thread, in which the last of the work that it had issued ended.
struct Lull {
  Interval before_end;
  Interval after_end;  // Until the thread must have woken, or any thread has gone on.
};

// Lulls are often briefer than the time between samples, so those that follow calls with one stack
// are judged together.
class AlikeLulls {
 public:
  void Add(Lull lull) { lulls_.push_back(lull); }

  void Examine(const Trace& trace, const Looks& looks, const Flags& awaiting, ThreadIndex thread) {
    const auto share_awaiting = [&](Interval Lull::*part) {
      Nanos all = 0;
      Nanos shown = 0;
      for (const Lull& lull : lulls_) {
        looks.ForEach(thread, lull.*part, [&](Look look) {
          all += look.weight;
          if (!awaiting[look.sample]) return;
          shown += look.weight;
          stacks_[trace.host_samples[look.sample].stack] += look.weight;
        });
      }
      return Share(shown, all);
    };
    share_before_ = share_awaiting(&Lull::before_end);
    share_after_ = share_awaiting(&Lull::after_end);
  }

  void AppendWaits(Call wait, std::vector<Call>& waits) const {
    if (share_before_ == 0) return;
    wait.stack =
        std::ranges::max_element(stacks_, {}, [](auto entry) { return entry.second; })->first;
    const auto part_of = [](Interval time, double share) {
      return std::llround(share * static_cast<double>(time.duration()));
    };
    for (const auto& [before, after] : lulls_) {
      wait.time = {before.end - part_of(before, share_before_),
                   after.start + part_of(after, share_after_)};
      waits.push_back(wait);
    }
  }

 private:
  std::vector<Lull> lulls_;
  std::map<StackIndex, Nanos> stacks_;
  double share_before_ = 0;
  double share_after_ = 0;
};

// By the stack of the call before them.
std::map<StackIndex, AlikeLulls> FindLulls(const Trace& trace, const ThreadCalls& calls,
                                           ThreadIndex thread, std::span<const Nanos> work_ends) {
  const auto start_of = [](const Call& call) { return call.time.start; };
  std::map<StackIndex, AlikeLulls> lulls;
  Nanos end = 0;
  size_t position = 0;
  for (const CallIndex call : calls.Of(thread)) {
    end = std::max(end, work_ends[call]);
    const Interval gap = calls.Gap(thread, ++position);
    if (end <= gap.start || end >= gap.end) continue;
    const Nanos next = std::ranges::lower_bound(trace.calls, end, {}, start_of)->time.start;
    lulls[trace.calls[call].stack].Add(
        {{gap.start, end}, {end, std::min(next, end + kLongestWakeUp)}});
  }
  return lulls;
}

}  // namespace

void InferResultWaits(Trace& trace) {
  const auto is_host_function = [](const Call& call) {
    return call.kind == CallKind::kHostFunction;
  };
  if (trace.host_samples.empty() || std::ranges::none_of(trace.calls, is_host_function)) return;

  const Meanings meanings(trace);
  Flags awaiting(trace.host_samples.size());
  std::vector<bool> ever_awaits(trace.threads.size());
  for (Index index = 0; index < trace.host_samples.size(); ++index) {
    const HostSample& sample = trace.host_samples[index];
    if (IsRunning(sample.state) || !meanings.OfStack(sample.stack).Has(Role::kAwaitingResult))
      continue;
    awaiting.Set(index);
    ever_awaits[sample.thread] = true;
  }
  if (std::ranges::count(ever_awaits, true) == 0) return;

  std::vector<Nanos> work_ends(trace.calls.size());
  for (const Op& op : trace.ops) {
    if (op.call != kNone) work_ends[op.call] = std::max(work_ends[op.call], op.time.end);
  }
  const Looks looks(trace);
  const ThreadCalls calls(trace);
  const StringId name = trace.strings.Intern("wait for a result");
  std::vector<Call> waits;
  for (ThreadIndex thread = 0; thread < trace.threads.size(); ++thread) {
    if (!ever_awaits[thread]) continue;
    for (auto& [stack, lulls] : FindLulls(trace, calls, thread, work_ends)) {
      lulls.Examine(trace, looks, awaiting, thread);
      // As a wait for an event that is not known, it orders nothing in the search for races.
      lulls.AppendWaits({.name = name,
                         .thread = thread,
                         .kind = CallKind::kEventSync,
                         .stack_is_sampled = true,
                         .is_inferred = true},
                        waits);
    }
  }
  // The frames beneath the function that waits are only those of its lock.
  for (Call& wait : waits) {
    while (meanings.OfStack(trace.stacks[wait.stack].caller).Has(Role::kAwaitingResult))
      wait.stack = trace.stacks[wait.stack].caller;
  }
  trace.calls.insert(trace.calls.end(), waits.begin(), waits.end());
  SortCallsAgain(trace);
}

}  // namespace traceanalyze
