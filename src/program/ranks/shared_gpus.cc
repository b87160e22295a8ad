#include "program/ranks/shared_gpus.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/intervals.h"

namespace traceanalyze {
namespace {

// Calls `visit` with each matched arrival, its kernel's device, and when the last member came.
void ForEachMatched(const Trace& trace, Collectives& collectives, auto visit) {
  for (size_t index = 0; index < collectives.ops.size(); ++index) {
    Series& series = collectives.exchanges.series[index];
    if (!collectives.exchanges.members[series.member].shares_gpu) continue;
    for (size_t at = 0; at < series.arrivals.size(); ++at) {
      const Index meeting = collectives.matching.meeting_of[index][at];
      if (meeting == kNone) continue;
      visit(series.arrivals[at], trace.DeviceOf(trace.ops[collectives.ops[index][at]]),
            collectives.matching.meetings[meeting].last_start);
    }
  }
}

// For each device, when a member there needed only its turn: to start an operation that was free to
// go, or to finish a collective that all had reached.
std::vector<IntervalSet> FindWaitsForTurns(const Trace& trace, Collectives& collectives) {
  std::vector<std::vector<Interval>> waits(trace.devices.size());
  const auto add = [&](DeviceIndex device, Interval time) {
    if (time.duration() > 0) waits[device].push_back(time);
  };
  std::vector<Nanos> busy_until(collectives.exchanges.members.size());
  for (const Op& op : trace.ops) {
    const Index member = collectives.member_of_stream[op.stream];
    if (member == kNone || op.call == kNone) continue;
    add(trace.DeviceOf(op),
        {std::max(trace.calls[op.call].time.end, busy_until[member]), op.time.start});
    busy_until[member] = std::max(busy_until[member], op.time.end);
  }
  ForEachMatched(trace, collectives, [&](const Arrival& arrival, DeviceIndex device, Nanos met) {
    add(device, {met, arrival.time.end});
  });
  std::vector<IntervalSet> sets;
  sets.reserve(waits.size());
  for (std::vector<Interval>& times : waits) sets.push_back(IntervalSet::Of(std::move(times)));
  return sets;
}

}  // namespace

void AddTimeKeepingOthersOut(const Trace& trace, Collectives& collectives) {
  if (std::ranges::none_of(collectives.exchanges.members, &Member::shares_gpu)) return;
  const std::vector<IntervalSet> waits = FindWaitsForTurns(trace, collectives);
  ForEachMatched(trace, collectives, [&](Arrival& arrival, DeviceIndex device, Nanos met) {
    arrival.overlapped += waits[device].DurationWithin({arrival.time.start, met});
  });
}

}  // namespace traceanalyze
