#include "analysis/idle.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <vector>

#include "analysis/intervals.h"

namespace traceanalyze {
namespace {

// Returns the gaps, having found the site that they most often wait for.
IntervalSet FindIdleGaps(const Trace& trace, Interval window, IdleTime& idle) {
  const SiteLocator locator(trace);
  absl::flat_hash_map<uint64_t, Nanos> before_sites;
  CallIndex longest_awaited = kNone;
  IntervalSet gaps;
  Nanos busy_until = window.start;
  for (const Op& op : trace.ops) {
    if (op.time.start > window.end) break;
    if (op.kind == OpKind::kHostFunction) continue;
    const Interval gap = {busy_until, op.time.start};
    busy_until = std::max(busy_until, op.time.end);
    gaps.Append(gap);
    if (gap.duration() <= 0 || op.call == kNone) continue;
    Nanos& before = before_sites[locator.KeyOf(op.call)];
    before += gap.OverlapWith({gap.start, trace.calls[op.call].time.start});
    if (before <= idle.before_site) continue;
    idle.before_site = before;
    longest_awaited = op.call;
  }
  gaps.Append({busy_until, window.end});
  idle.site = locator.Describe(longest_awaited);
  return gaps;
}

}  // namespace

IdleTime MeasureIdleTime(const Trace& trace, Interval window) {
  IdleTime idle;
  const IntervalSet gaps = FindIdleGaps(trace, window, idle);
  idle.duration = gaps.duration();
  idle.gaps = gaps.spans().size();

  IntervalSet loading;
  for (const Range& range : trace.ranges) {
    if (trace.strings[range.name].starts_with("enumerate(DataLoader)")) loading.Append(range.time);
  }
  idle.in_data_loader = Intersect(gaps, loading).duration();

  // Threads may be in one function at once, which counts once.
  std::vector<Nanos> counted_until(trace.strings.size());
  std::vector<Nanos> inside(trace.strings.size());
  for (const Call& call : trace.calls) {
    Nanos& until = counted_until[call.name];
    inside[call.name] += gaps.DurationWithin({std::max(call.time.start, until), call.time.end});
    until = std::max(until, call.time.end);
  }
  const auto slowest = std::ranges::max_element(inside);
  idle.slowest_call = trace.strings[slowest - inside.begin()];
  idle.in_slowest_call = *slowest;
  return idle;
}

}  // namespace traceanalyze
