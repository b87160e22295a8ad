#include "program/order/first_use.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "program/order/completions.h"

namespace traceanalyze {
namespace {

// A bit for each byte of a buffer that is small enough, and otherwise a half for each of its ends.
using WatchedParts = uint64_t;
constexpr uint64_t kMostParts = 64;
constexpr WatchedParts kAllParts = ~WatchedParts{0};

WatchedParts LowBits(uint64_t count) {
  return count < kMostParts ? ~(kAllParts << count) : kAllParts;
}

WatchedParts PartsOf(const Watch& watch, const MemoryRange& buffer) {
  if (watch.address < buffer.address || watch.address >= buffer.end()) return 0;
  uint64_t start = watch.address - buffer.address;
  if (buffer.rows > 1) start = start / buffer.pitch * buffer.row_bytes + start % buffer.pitch;
  const uint64_t end = start + watch.bytes;
  if (buffer.bytes() <= kMostParts)
    return (LowBits(end) ^ LowBits(start)) | ~LowBits(buffer.bytes());
  const WatchedParts front = LowBits(kMostParts / 2);
  return (start == 0 ? front : 0) | (end == buffer.bytes() ? ~front : 0);
}

// What the watches say of one site's downloads, as one site waits for them.
struct SiteWatches {
  bool ShowNoUse() const { return !is_used && unused == kAllParts && is_trusted; }
  // A prediction counts as right within a quarter, so a local saving may fall short by no more.
  bool ShowEarlyUse() const { return 4 * idle_before_touches < 3 * idle_after_waits; }

  bool is_used = false;
  WatchedParts unused = 0;
  bool is_trusted = false;  // No use can have gone through a system call unseen.
  // The GPU's idle time that dropping the waits would remove, and that moving each to its touch
  // would. Only watches that were touched count.
  Nanos idle_after_waits = 0;
  Nanos idle_before_touches = 0;
};

class UseSearch {
 public:
  explicit UseSearch(const Program& program)
      : program_(program),
        trace_(program.trace),
        work_(trace_),
        next_work_(trace_.calls.size()),
        next_wait_(trace_.calls.size()),
        completions_(FindCompletions(trace_, work_)) {
    std::erase_if(completions_, [&](const Completion& completion) {
      return completion.wait == kNone || !program_.scope.has_call[completion.wait];
    });
    LinkCalls();
    for (const UploadContent& upload : trace_.memory.uploads) {
      const std::optional<MemoryRange> source = SoleRange(upload.call, AccessKind::kRead);
      if (!source) continue;
      const auto entry = contents_.try_emplace(PlaceOf(upload.call, *source), upload.hash).first;
      if (entry->second != upload.hash || upload.changed_by != kNone) entry->second.reset();
    }
  }

  absl::flat_hash_map<CallIndex, FirstUse> Run() {
    absl::flat_hash_map<CallIndex, FirstUse> uses;
    for (const Completion& completion : completions_) {
      const FirstUse use = Take(completion);
      if (use != FirstUse::kUnknown && uses[completion.wait] != FirstUse::kSoon) {
        uses[completion.wait] = use;
      }
    }
    for (const Completion& completion : completions_) {
      if (uses.contains(completion.wait) && WatchesOf(completion).ShowEarlyUse()) {
        uses[completion.wait] = FirstUse::kSoon;
      }
    }
    for (const Completion& completion : completions_) {
      const auto use = uses.find(completion.wait);
      if (use != uses.end() && use->second == FirstUse::kLater && MayNeedItsWait(completion)) {
        uses.erase(use);
      }
    }
    return uses;
  }

 private:
  void LinkCalls() {
    absl::flat_hash_set<CallIndex> end_copies;
    for (const Completion& completion : completions_) end_copies.insert(completion.wait);
    std::vector<CallIndex> work(trace_.threads.size(), kNone);
    std::vector<CallIndex> wait(trace_.threads.size(), kNone);
    for (CallIndex index = trace_.calls.size(); index-- > 0;) {
      const Call& call = trace_.calls[index];
      next_work_[index] = work[call.thread];
      next_wait_[index] = wait[call.thread];
      if (!work_.OpsOf(index).empty()) work[call.thread] = index;
      if (ExistsToWait(call.kind) || end_copies.contains(index)) {
        wait[call.thread] = index;
      }
    }
  }

  const Op& FirstOpOf(CallIndex call) const { return trace_.ops[work_.OpsOf(call).front()]; }

  std::span<const Access> AccessesOf(CallIndex call) const {
    return work_.OpsOf(call).empty() ? std::span<const Access>()
                                     : work_.AccessesOf(work_.OpsOf(call).front());
  }

  // Nothing for a batch or a graph, of which a watch sees only one copy.
  std::optional<MemoryRange> SoleRange(CallIndex call, AccessKind kind) const {
    const std::span<const Access> accesses = AccessesOf(call);
    if (work_.OpsOf(call).size() != 1 || std::ranges::count(accesses, kind, &Access::kind) != 1) {
      return {};
    }
    return std::ranges::find(accesses, kind, &Access::kind)->range;
  }

  std::pair<ProcessIndex, uint64_t> PlaceOf(CallIndex call, const MemoryRange& range) const {
    return {trace_.ProcessOf(trace_.calls[call]), range.address};
  }

  SiteWatches& WatchesOf(const Completion& completion) {
    return sites_[{program_.sites.KeyOf(completion.copy), program_.sites.KeyOf(completion.wait)}];
  }

  // An upload from the buffer, or a kernel that is handed it.
  bool Takes(CallIndex call, const MemoryRange& buffer) const {
    return call != kNone && std::ranges::any_of(AccessesOf(call), [&](const Access& access) {
             return access.kind != AccessKind::kWrite && access.range.address < buffer.end() &&
                    buffer.address < access.range.end();
           });
  }

  // What the download's own watch shows, which is also added to its site's.
  FirstUse Take(const Completion& completion) {
    const std::optional<MemoryRange> buffer = SoleRange(completion.copy, AccessKind::kWrite);
    const CallIndex next = next_work_[completion.wait];
    const Watch* watch = FindWatch(completion);
    const Nanos until = watch ? EndOf(trace_, *watch) : 0;
    const bool outlasts = next != kNone && until >= trace_.calls[next].time.start;
    if ((watch && watch->touched && !outlasts) ||
        (buffer && FirstOpOf(completion.copy).direction == Direction::kDownload &&
         Takes(next, *buffer))) {
      WatchesOf(completion).is_used = true;
      return FirstUse::kSoon;
    }
    if (watch == nullptr || !outlasts || !buffer) return FirstUse::kUnknown;

    SiteWatches& site = WatchesOf(completion);
    site.unused |= PartsOf(*watch, *buffer);
    if (watch->touched) AddIdleTime(completion.wait, until, site);
    // A number is hardly written to a file as it lies, and a later touch shows how it is read.
    const Process& process = trace_.processes[trace_.ProcessOf(trace_.calls[watch->call])];
    site.is_trusted |= process.watching.sees_system_calls || watch->touched ||
                       IsScalarReadBack(FirstOpOf(watch->call));
    return FirstUse::kLater;
  }

  // How long the thread's work ran dry between a wait and its next. No more of that is the wait's
  // doing than the time for which it held the thread.
  void AddIdleTime(CallIndex wait, Nanos touch, SiteWatches& site) const {
    const CallIndex first = next_work_[wait];
    Nanos busy_until = trace_.calls[wait].time.end;
    Nanos idle = 0;
    Nanos before_touch = 0;
    for (CallIndex call = first; call < next_wait_[first]; call = next_work_[call]) {
      const Interval issue = trace_.calls[call].time;
      idle += std::max<Nanos>(0, issue.start - busy_until);
      before_touch += std::max<Nanos>(0, std::min(issue.start, touch) - busy_until);
      for (const OpIndex op : work_.OpsOf(call)) {
        busy_until = std::max(busy_until, trace_.ops[op].time.end);
      }
    }
    const Nanos held = trace_.calls[wait].time.duration();
    site.idle_after_waits += std::min(idle, held);
    site.idle_before_touches += std::min(before_touch, held);
  }

  // A watch sees only the thread that issued the download.
  const Watch* FindWatch(const Completion& completion) const {
    const std::vector<Watch>& watches = trace_.memory.watches;
    const auto watch = std::ranges::lower_bound(watches, completion.copy, {}, &Watch::call);
    const bool serves =
        watch != watches.end() && watch->call == completion.copy &&
        FirstOpOf(completion.copy).direction == Direction::kDownload &&
        trace_.calls[completion.copy].thread == trace_.calls[completion.wait].thread;
    return serves ? &*watch : nullptr;
  }

  // The host may also wait in order to refill an upload's source, unless that never changes.
  bool MayNeedItsWait(const Completion& completion) {
    const Op& op = FirstOpOf(completion.copy);
    if (op.direction != Direction::kUpload || work_.OpsOf(completion.copy).size() > 1) {
      return !WatchesOf(completion).ShowNoUse();
    }
    if (op.source == MemoryKind::kPageable) return false;
    const std::optional<MemoryRange> source = SoleRange(completion.copy, AccessKind::kRead);
    const auto content =
        source ? contents_.find(PlaceOf(completion.copy, *source)) : contents_.end();
    return content == contents_.end() || !content->second;
  }

  const Program& program_;
  const Trace& trace_;
  const CallWork work_;
  // For each call, the next on its thread that issues work, and the next that waits for any.
  std::vector<CallIndex> next_work_;
  std::vector<CallIndex> next_wait_;
  std::vector<Completion> completions_;  // Those whose waits are in scope.
  // The hash of each upload's source, if it is always the same.
  absl::flat_hash_map<std::pair<ProcessIndex, uint64_t>, std::optional<uint64_t>> contents_;
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, SiteWatches> sites_;
};

}  // namespace

FirstUses::FirstUses(const Program& program)
    : program_(program), of_wait_(UseSearch(program).Run()) {}

FirstUse FirstUses::Of(CallIndex call) const {
  auto use = of_wait_.find(call);
  // A download to pageable memory has ended before the wait that a framework adds to it.
  if (const AwaitedCopy* transfer = program_.transfers.AwaitedBy(call);
      transfer != nullptr && use == of_wait_.end()) {
    use = of_wait_.find(transfer->issue);
  }
  return use == of_wait_.end() ? FirstUse::kUnknown : use->second;
}

}  // namespace traceanalyze
