#include "rules/untraced.h"

#include <algorithm>

namespace traceanalyze {
namespace {

// Less than this is within the difference between two runs.
constexpr double kNoticeableSlowdown = 0.05;

}  // namespace

Slowdown SlowdownOf(Nanos recorded, Nanos added) {
  added = std::clamp<Nanos>(added, 0, recorded);
  const double share = Share(added, recorded - added);
  return {.untraced = recorded - added, .share = share, .matters = share > kNoticeableSlowdown};
}

std::optional<UntracedTime> EstimateUntraced(const Evidence& evidence, const Forecaster& forecaster,
                                             const Diagnosis& diagnosis) {
  const std::optional<ReplayedTimes> added = forecaster.AddedByRecording();
  if (!added) return std::nullopt;
  UntracedTime time = {.run = SlowdownOf(evidence.program.CapturedTime(), added->window)};
  if (const StepSummary* steps = diagnosis.steps(); steps != nullptr && steps->count > 1) {
    time.step = SlowdownOf(steps->median, added->median_steps[diagnosis.longest_loop]);
  }
  return time;
}

}  // namespace traceanalyze
