// The host touched a download's buffer before anything had waited for the download.

#include <absl/strings/str_format.h>

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/units.h"
#include "hazards/allocations.h"
#include "hazards/race.h"
#include "hazards/touch_site.h"
#include "program/order/completions.h"

namespace traceanalyze {
namespace {

// What the thread last did that looks like a wait for the download, and is none.
std::string TellMisplacedWait(const Trace& trace, const Watch& watch) {
  const CallIndex index = FindCallBeforeTouch(trace, watch, [&](CallIndex other) {
    const CallKind kind = trace.calls[other].kind;
    return ExistsToWait(kind) || kind == CallKind::kStreamWaitEvent;
  });
  if (index == kNone) return "";
  const Call& wait = trace.calls[index];
  std::string fault = "is for other work";
  if (wait.kind == CallKind::kStreamWaitEvent) {
    fault = "holds a stream, and not the host";
  } else if (wait.kind == CallKind::kStreamSync && wait.stream != kNone) {
    fault = absl::StrFormat("is for stream %d", trace.streams[wait.stream].id);
  }
  return absl::StrFormat(" The %s between them %s.", trace.strings[wait.name], fault);
}

void ExplainEarlyRead(const Trace& trace, const Race& race, Hazard& hazard) {
  const Op& download = trace.ops[race.earlier.op];
  const Nanos touched = EndOf(trace, *race.watch);
  hazard.title = "the host touched a download's buffer before waiting for it";
  hazard.example =
      (touched < download.time.end
           ? absl::StrFormat("The host touched the buffer %s before %s had ended.",
                             FormatDuration(download.time.end - touched), Mention(trace, download))
           : absl::StrFormat(
                 "Nothing waits for %s before the host touches its buffer. This time it "
                 "had ended %s earlier.",
                 Mention(trace, download), FormatDuration(touched - download.time.end))) +
      TellMisplacedWait(trace, *race.watch);
  hazard.fix =
      IsFromPython(hazard)
          ? "Call synchronize() on the copy's stream, or on an event recorded after the copy, "
            "before using the result. In PyTorch, leaving out non_blocking=True does the same."
          : "Before using the buffer, call cudaStreamSynchronize on the download's stream, or "
            "cudaEventSynchronize on an event recorded after it.";
}

constexpr HazardRule kEarlyRead = {"early-read", ExplainEarlyRead};

// The download that a watch was on, if it can outlast its call. A batch does not say which of its
// operations has which buffer, so the first to end stands for them all.
OpIndex FindPinnedDownload(const Trace& trace, std::span<const OpIndex> ops) {
  OpIndex found = kNone;
  for (const OpIndex index : ops) {
    const Op& op = trace.ops[index];
    if (op.destination == MemoryKind::kPageable) return kNone;
    if (op.direction != Direction::kDownload || op.destination != MemoryKind::kPinned) continue;
    if (found == kNone || op.time.end < trace.ops[found].time.end) found = index;
  }
  return found;
}

std::optional<MemoryRange> FindBuffer(std::span<const Access> accesses, const Watch& watch) {
  const auto found = std::ranges::find_if(accesses, [&](const Access& access) {
    return access.kind == AccessKind::kWrite && access.range.address <= watch.address &&
           watch.address < access.range.end();
  });
  return found == accesses.end() ? std::nullopt : std::optional(found->range);
}

}  // namespace

void FindEarlyReads(const Trace& trace, const CallWork& work, std::vector<Race>& races) {
  if (std::ranges::none_of(trace.memory.watches, &Watch::touched)) return;
  const std::vector<Completion> completions = FindCompletions(trace, work);
  LiveAllocations allocations(trace);
  for (const Watch& watch : trace.memory.watches) {
    const Completion* completion = FindCompletionOf(completions, watch.call);
    if (!watch.touched || completion == nullptr) continue;
    const Nanos touched = EndOf(trace, watch);
    const OpIndex op = FindPinnedDownload(trace, work.OpsOf(watch.call));
    if (op == kNone || touched >= completion->known) continue;
    const bool in_flight = touched < trace.ops[op].time.end;
    if (completion->order_is_hidden && !in_flight) continue;

    allocations.AdvanceTo(watch.call);
    races.push_back(
        {.rule = &kEarlyRead,
         .confidence = in_flight ? HazardConfidence::kObserved : HazardConfidence::kUnordered,
         .earlier = {watch.call, op},
         .later = {watch.call},
         .buffer = FindBuffer(work.AccessesOf(work.OpsOf(watch.call).front()), watch),
         .on_host = true,
         .allocation = allocations.Holding(trace.ProcessOf(trace.ops[op]), watch.address),
         .watch = &watch});
  }
}

}  // namespace traceanalyze
