#include "analysis/pacing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <vector>

#include "base/statistics.h"

namespace traceanalyze {
namespace {

struct Rhythm {
  Nanos usual = 0;
  Nanos jitter = 0;  // The median distance from the usual.
};

Rhythm RhythmOf(std::vector<Nanos> times) {
  const Nanos usual = Quantile(times, 0.5);
  for (Nanos& time : times) time = std::abs(time - usual);
  return {usual, Quantile(times, 0.5)};
}

bool IsFramePeriod(Nanos period) {
  constexpr std::array kFramesPerSecond = {10, 15, 20, 24, 25, 30, 50, 60, 90, 120};
  return std::ranges::any_of(kFramesPerSecond, [&](int rate) {
    return std::abs(static_cast<double>(period) * rate / kSecond - 1) < 0.0015;
  });
}

// The longest time without a call, among the few calls that lead up to `call`.
Nanos PauseBefore(const Trace& trace, CallIndex call, CallIndex previous_step) {
  constexpr CallIndex kLeadingCalls = 4;
  Nanos longest = 0;
  for (CallIndex at = call; at > previous_step && call - at < kLeadingCalls; --at) {
    longest = std::max(longest, trace.calls[at].time.start - trace.calls[at - 1].time.end);
  }
  return longest;
}

}  // namespace

bool IsPaced(const Trace& trace, const Steps& steps) {
  constexpr size_t kFewestSteps = 8;
  const std::vector<CallIndex>& calls = steps.first_calls;
  if (calls.size() < kFewestSteps) return false;

  std::vector<Nanos> periods;
  std::vector<Nanos> pauses;
  for (size_t step = 1; step < calls.size(); ++step) {
    periods.push_back(trace.calls[calls[step]].time.start -
                      trace.calls[calls[step - 1]].time.start);
    pauses.push_back(PauseBefore(trace, calls[step], calls[step - 1]));
  }
  const Rhythm period = RhythmOf(std::move(periods));
  const Rhythm pause = RhythmOf(std::move(pauses));
  if (pause.usual < kMillisecond || 4 * pause.usual < period.usual) return false;

  const bool keeps_a_clock =
      IsFramePeriod(period.usual) || pause.jitter > 3 * period.jitter + period.usual / 500;
  const bool awaits_arrivals = 4 * pause.usual > 3 * period.usual && 4 * pause.jitter > pause.usual;
  return keeps_a_clock || awaits_arrivals;
}

}  // namespace traceanalyze
