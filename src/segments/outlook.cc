#include "segments/outlook.h"

#include <algorithm>
#include <cmath>

#include "segments/sums.h"

namespace traceanalyze {
namespace {

// Each segment has its own busiest resource. Their times add up, under the name that has most.
TimePart SumOfFloors(const std::vector<TimePart>& floors) {
  std::vector<TimePart> by_resource;
  Add(by_resource, floors);
  if (by_resource.empty()) return {};
  TimePart sum = {std::ranges::max(by_resource, {}, &TimePart::duration).key};
  for (const TimePart& floor : by_resource) sum.duration += floor.duration;
  return sum;
}

}  // namespace

Outlook::Outlook(const Diagnosis& segment, std::vector<Index> phases)
    : local_(segment.local_duration),
      unchecked_(segment.unchecked_duration),
      fixed_(segment.fixed_duration),
      saving_(segment.fixed_saving),
      floor_(segment.floor),
      numbers_(std::move(phases)) {
  for (const Finding& finding : segment.findings)
    findings_.emplace_back(finding.rule, finding.severity);
  for (const PhaseDiagnosis& phase : segment.phases) {
    const StepSummary steps = phase.steps.value_or(StepSummary());
    phases_.push_back({phase.fixed_saving, phase.floor.value_or(TimePart()), steps.count,
                       steps.median, steps.fixed_median});
  }
}

bool Outlook::AgreesWith(std::span<const std::string> warnings) const {
  return std::ranges::all_of(findings_, [&](const auto& finding) {
    return (finding.second == Severity::kWarning) ==
           (std::ranges::count(warnings, finding.first) > 0);
  });
}

void Outlook::AddUp(std::span<const Outlook> outlooks, Diagnosis& whole) {
  whole.local_duration = whole.unchecked_duration = whole.fixed_duration = {Estimate()};
  std::vector<TimePart> floors;
  std::vector<std::vector<OfPhase>> parts(whole.phases.size());
  for (const Outlook& outlook : outlooks) {
    Add(whole.local_duration, outlook.local_);
    Add(whole.unchecked_duration, outlook.unchecked_);
    Add(whole.fixed_duration, outlook.fixed_);
    whole.fixed_saving += outlook.saving_;
    floors.push_back(outlook.floor_);
    for (size_t phase = 0; phase < outlook.phases_.size(); ++phase) {
      if (outlook.numbers_[phase] != kNone)
        parts[outlook.numbers_[phase]].push_back(outlook.phases_[phase]);
    }
  }
  whole.floor = SumOfFloors(floors);
  for (size_t phase = 0; phase < parts.size(); ++phase)
    AddUpPhase(parts[phase], whole.phases[phase]);
}

// The median step shrinks as the segments' own do, if those of most steps do.
void Outlook::AddUpPhase(std::span<const OfPhase> parts, PhaseDiagnosis& whole) {
  std::vector<TimePart> floors;
  uint64_t shortened = 0;
  Nanos before = 0;
  Estimate after;
  for (const OfPhase& part : parts) {
    Add(whole.fixed_saving, part.saving);
    floors.push_back(part.floor);
    if (!part.fixed_median) continue;
    const auto steps = static_cast<Nanos>(part.steps);
    shortened += part.steps;
    before += steps * part.median;
    after = {after.low + steps * part.fixed_median->low,
             after.expected + steps * part.fixed_median->expected,
             after.high + steps * part.fixed_median->high};
  }
  whole.floor = SumOfFloors(floors);
  if (!whole.steps) return;
  StepSummary& steps = *whole.steps;
  const auto scaled = [&](Nanos time) {
    return std::llround(Share(time, before) * static_cast<double>(steps.median));
  };
  steps.fixed_median.reset();
  if (2 * shortened > steps.count && whole.pacing == Pacing::kFree)
    steps.fixed_median = {scaled(after.low), scaled(after.expected), scaled(after.high)};
}

}  // namespace traceanalyze
