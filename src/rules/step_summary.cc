#include "rules/step_summary.h"

#include <algorithm>
#include <map>

#include "base/statistics.h"

namespace traceanalyze {
namespace {

std::map<std::string, Nanos> TimeByKey(const PathBreakdown& breakdown) {
  std::map<std::string, Nanos> by_key;
  for (const TimePart& part : breakdown.parts) by_key[part.key] = part.duration;
  for (const TimePart& cause : breakdown.causes) by_key[cause.key] = cause.duration;
  return by_key;
}

// What the worst step spent most on beyond what the others do on average.
TimePart FindExcess(size_t steps, const PathBreakdown& all, const PathBreakdown& worst) {
  std::map<std::string, Nanos> in_all = TimeByKey(all);
  const auto others = std::max<Nanos>(1, static_cast<Nanos>(steps) - 1);
  TimePart excess;
  for (const auto& [key, in_worst] : TimeByKey(worst)) {
    const Nanos over = in_worst - (in_all[key] - in_worst) / others;
    if (excess.key.empty() || over > excess.duration) excess = {key, over};
  }
  return excess;
}

}  // namespace

StepSummary SummarizeSteps(const Phase& loop, std::span<const Step> steps, const PathBreakdown& all,
                           const PathBreakdown& worst) {
  std::vector<Nanos> durations(steps.size());
  std::ranges::transform(steps, durations.begin(),
                         [](const Step& step) { return step.time.duration(); });
  const Index worst_step = LongestOf(steps);
  StepSummary summary = {.found_by = loop.found_by,
                         .unit = loop.unit,
                         .range = loop.step_range,
                         .count = steps.size(),
                         .warm_up = loop.warm_up_steps,
                         .span = {steps.front().time.start, steps.back().time.end},
                         .median = Quantile(durations, 0.5),
                         .p99 = Quantile(durations, 0.99),
                         .worst = steps[worst_step].time,
                         .worst_number = worst_step + 1,
                         .worst_cause = FindExcess(steps.size(), all, worst)};
  summary.worst_stands_out = WorstStandsOut(summary);
  return summary;
}

bool WorstStandsOut(const StepSummary& steps) {
  // Steps on a quiet machine differ by a few percent.
  return steps.count > 1 && Share(steps.worst_cause.duration, steps.median) >= 0.05;
}

}  // namespace traceanalyze
