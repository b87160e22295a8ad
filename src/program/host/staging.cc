#include "program/host/staging.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "program/host/activity.h"

namespace traceanalyze {
namespace {

// Even a conversion number by number in Python is faster, so any more time is other work.
constexpr Nanos kSlowestNanosPerByte = 20;

// All the cores together copy no faster, so any less time is no copy of that data.
constexpr uint64_t kMostBytesPerNano = 100;

// With fewer, a gap is better told by all the gaps that are like it.
constexpr Nanos kLooksThatTellAGap = 4;

// The innermost Python frame of a sample's stack, which is the stack that its calls get.
StackIndex PythonPartOf(const Trace& trace, StackIndex stack) {
  while (stack != kNone && !trace.frames[trace.stacks[stack].frame].is_python) {
    stack = trace.stacks[stack].caller;
  }
  return stack;
}

// Of the weight of some looks, the part that shows one thing.
struct Seen {
  Nanos shown = 0;
  Nanos all = 0;
  Nanos looks = 0;

  bool TellsItself() const { return looks >= kLooksThatTellAGap; }
};

class StagingFinder {
 public:
  StagingFinder(const Trace& trace, const Looks& looks, const ThreadCalls& calls, Flags& copying)
      : trace_(trace), looks_(looks), calls_(calls), copying_(copying) {}

  void Add(OpIndex copy) {
    const Op& op = trace_.ops[copy];
    const Call& call = trace_.calls[op.call];
    bytes_from_[call.stack] += op.bytes;
    const std::span<const CallIndex> calls = calls_.Of(call.thread);
    const auto belongs = [&](size_t position) {
      const Call& other = trace_.calls[calls[position]];
      return other.stack == call.stack && call.stack != kNone && !IssuesCopies(other.kind);
    };
    const size_t own = calls_.PositionOf(op.call);
    size_t first = own;
    size_t last = own + 1;
    while (first > 0 && belongs(first - 1)) --first;
    while (last < calls.size() && belongs(last)) ++last;
    // Between two copies from one line, the time is mostly the next upload's or the last
    // download's.
    const bool next_is_alike = last < calls.size() &&
                               trace_.calls[calls[last]].stack == call.stack &&
                               trace_.calls[calls[last]].kind == call.kind;
    if (next_is_alike && op.direction == Direction::kUpload) last = own;
    for (size_t gap = first; gap <= last; ++gap) {
      if (taken_.insert({call.thread, gap, call.stack}).second) {
        Examine(copy, calls_.Gap(call.thread, gap), static_cast<int>(gap - own));
      }
    }
  }

  std::vector<TransferChore> Finish() {
    std::vector<TransferChore> chores;
    absl::flat_hash_map<OpIndex, Nanos> spent;
    for (auto& [chore, seen, likeness] : gaps_) {
      const Seen& told = seen.TellsItself() ? seen : short_gaps_[likeness];
      const auto most = static_cast<Nanos>(trace_.ops[chore.copy].bytes) * kSlowestNanosPerByte;
      chore.duration = std::min<Nanos>(
          std::llround(Share(told.shown, told.all) * static_cast<double>(chore.within.duration())),
          most - spent[chore.copy]);
      spent[chore.copy] += chore.duration;
      if (chore.duration > 0) chores.push_back(chore);
    }
    std::erase_if(chores, [&](const TransferChore& chore) {
      const auto least = static_cast<Nanos>(trace_.ops[chore.copy].bytes / kMostBytesPerNano);
      return spent[chore.copy] <= std::max(least, kLongestDispatch);
    });
    DropStrayLooks(chores);
    for (const TransferChore& chore : chores) {
      looks_.ForEach(chore.thread, chore.within, [&](Look look) {
        if (Stages(look.sample, chore.copy)) copying_.Set(look.sample);
      });
    }
    return chores;
  }

 private:
  // A copy's stack, and how many calls from it a gap is.
  using Likeness = std::pair<StackIndex, int>;
  struct Gap {
    TransferChore chore;
    Seen seen;
    Likeness likeness;
  };

  // A launch may be a part of the transfer, as when the library converts the data on the GPU.
  static bool IssuesCopies(CallKind kind) {
    return kind == CallKind::kCopy || kind == CallKind::kCopyAsync ||
           kind == CallKind::kGraphLaunch;
  }

  // A library treats all the copies from one line alike. If the looks show too little for all of
  // their bytes, they only happened to fall on the call's ordinary work.
  void DropStrayLooks(std::vector<TransferChore>& chores) const {
    absl::flat_hash_map<StackIndex, Nanos> spent;
    for (const TransferChore& chore : chores) spent[StackOf(chore.copy)] += chore.duration;
    std::erase_if(chores, [&](const TransferChore& chore) {
      const StackIndex stack = StackOf(chore.copy);
      return spent[stack] <= static_cast<Nanos>(bytes_from_.at(stack) / kMostBytesPerNano);
    });
  }

  StackIndex StackOf(OpIndex copy) const { return trace_.calls[trace_.ops[copy].call].stack; }

  bool Stages(Index index, OpIndex copy) const {
    const HostSample& sample = trace_.host_samples[index];
    return sample.in_copying_call && IsRunning(sample.state) && !sample.collects_garbage &&
           PythonPartOf(trace_, sample.stack) == trace_.calls[trace_.ops[copy].call].stack;
  }

  void Examine(OpIndex copy, Interval time, int distance) {
    const Call& call = trace_.calls[trace_.ops[copy].call];
    Gap gap = {{.copy = copy, .thread = call.thread, .within = time}, {}, {call.stack, distance}};
    looks_.ForEach(call.thread, time, [&](Look look) {
      if (trace_.host_samples[look.sample].state == HostState::kMovingMemory)
        copying_.Set(look.sample);
      gap.seen.shown += Stages(look.sample, copy) ? look.weight : 0;
      gap.seen.all += look.weight;
      // A sample with a length leaves nothing to chance.
      gap.seen.looks +=
          trace_.host_samples[look.sample].time.duration() > 0 && 2 * look.weight > time.duration()
              ? kLooksThatTellAGap
              : 1;
    });
    if (!gap.seen.TellsItself()) {
      short_gaps_[gap.likeness].shown += gap.seen.shown;
      short_gaps_[gap.likeness].all += gap.seen.all;
    }
    gaps_.push_back(gap);
  }

  const Trace& trace_;
  const Looks& looks_;
  const ThreadCalls& calls_;
  Flags& copying_;
  absl::flat_hash_set<std::tuple<ThreadIndex, size_t, StackIndex>> taken_;
  absl::flat_hash_map<StackIndex, uint64_t> bytes_from_;
  std::vector<Gap> gaps_;
  absl::flat_hash_map<Likeness, Seen> short_gaps_;
};

}  // namespace

std::vector<TransferChore> FindStaging(const Trace& trace, const Looks& looks,
                                       const ThreadCalls& calls, std::span<const OpIndex> copies,
                                       Flags& copying) {
  StagingFinder finder(trace, looks, calls, copying);
  for (const OpIndex copy : copies) finder.Add(copy);
  return finder.Finish();
}

}  // namespace traceanalyze
