#include "segments/phase_sum.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "rules/host/lead.h"
#include "rules/step_summary.h"
#include "rules/verdict.h"

namespace traceanalyze {
namespace {

template <typename Key>
std::optional<Key> LongestKey(const std::map<Key, Nanos>& times) {
  const auto longest =
      std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; });
  return longest == times.end() ? std::nullopt : std::optional(longest->first);
}

}  // namespace

PhaseSum::PhaseSum(PhaseKind kind, PathBreakdown before)
    : total_{.kind = kind}, path_before_(std::move(before)) {}

double PhaseSum::Likeness(const PhaseDiagnosis& phase, const PhaseFacts& facts) const {
  const std::set<std::string> known = operations_.value.value_or(std::set<std::string>());
  if (phase.kind != total_.kind) return 0;
  if (known.empty() || facts.operations.empty())
    return known == facts.operations && phase.name == total_.name ? 1 : 0;
  const auto shared = std::ranges::count_if(
      facts.operations, [&](const std::string& name) { return known.contains(name); });
  const double likeness = Share(shared, std::ssize(known) + std::ssize(facts.operations) - shared);
  // A library may pick other kernels for some shapes. Among loops of the same work, the name
  // decides.
  return likeness <= 0.5 ? 0 : likeness * (phase.name == total_.name ? 1 : 0.5);
}

void PhaseSum::Add(const SegmentSummary& segment, Index index) {
  const Diagnosis& diagnosis = segment.diagnosis;
  const PhaseDiagnosis& phase = diagnosis.phases[index];
  const PhaseFacts& facts = segment.phases[index];
  if (!operations_.value || phase.duration() > operations_.weight) {
    total_.name = phase.name;
    total_.where = phase.where;
  }
  operations_.Offer(facts.operations, phase.duration());
  total_.runs += phase.runs;
  total_.spent.Add(phase.spent);
  traceanalyze::Add(total_.host, phase.host);
  occupancy_.Add(phase.occupancy);
  path_.Add(phase.critical_path);
  idle_.Add(phase.idle.value_or(IdleTime()));
  pacings_[phase.pacing] += phase.duration();
  if (phase.two_way.reason >= TwoWayReason::kOneEngine)
    reasons_apart_[phase.two_way.reason] += phase.duration();
  if (phase.steps) AddSteps(*phase.steps, facts.step_lengths);
  AddWork(facts.work, phase.steps                      ? phase.steps->count
                      : phase.kind == PhaseKind::kLoop ? 0
                                                       : phase.runs);
  AddLead(phase);

  if (index != diagnosis.longest_loop || !phase.steps) return;
  if (diagnosis.focus.median_step)
    median_step_.Offer(*diagnosis.focus.median_step, phase.duration());
  if (diagnosis.untraced && diagnosis.untraced->step)
    added_to_a_step_.Offer(phase.steps->median - diagnosis.untraced->step->untraced,
                           phase.duration());
}

void PhaseSum::AddSteps(const StepSummary& steps, const Distribution& lengths) {
  step_lengths_.Add(lengths);
  if (steps.latency) latencies_.Add(static_cast<double>(*steps.latency), steps.count);
  if (!total_.steps) return static_cast<void>(total_.steps = steps);
  StepSummary& sum = *total_.steps;
  if (steps.worst.duration() > sum.worst.duration()) {
    sum.worst = steps.worst;
    sum.worst_number = sum.count + steps.worst_number;
    sum.worst_cause = steps.worst_cause;
    sum.worst_host = steps.worst_host;
  }
  sum.count += steps.count;
  sum.span.end = steps.span.end;
}

// A quartile is the median of the segments' own, each of which stands for its steps or runs.
void PhaseSum::AddWork(const PhaseWork& work, uint64_t units) {
  work_.host_time += work.host_time;
  step_kernels_.Add(work.step_kernels, units);
  for (size_t counter = 0; counter < patterns_.size(); ++counter) {
    const Pattern& pattern = work.patterns[counter];
    patterns_[counter].low.Add(pattern.low, units);
    patterns_[counter].median.Add(pattern.median, units);
    if (pattern.high > 0) patterns_[counter].high.Add(pattern.high, units);
    const auto [units_before, amount_before] = patterns_[counter].running_sums.back();
    patterns_[counter].running_sums.emplace_back(units_before + units,
                                                 amount_before + units * pattern.mean);
    Pattern& sum = work_.patterns[counter];
    sum.peak = std::max(sum.peak, pattern.peak);
    sum.swing = std::max(sum.swing, pattern.swing);
    work_.strays[counter] += work.strays[counter];
  }
}

double PhaseSum::PatternSum::SwingAtCuts() const {
  const double mean = running_sums.back().second / std::max(1.0, running_sums.back().first);
  const auto lead = [&](std::pair<double, double> sums) { return sums.second - mean * sums.first; };
  const auto [least, most] = std::ranges::minmax(running_sums, {}, lead);
  return lead(most) - lead(least);
}

PhaseWork PhaseSum::Work() const {
  PhaseWork work = work_;
  work.step_kernels = step_kernels_.Median();
  for (size_t counter = 0; counter < patterns_.size(); ++counter) {
    Pattern& pattern = work.patterns[counter];
    pattern.low = patterns_[counter].low.Median();
    pattern.median = patterns_[counter].median.Median();
    pattern.high = patterns_[counter].high.Median();
    pattern.swing = std::max(pattern.swing, patterns_[counter].SwingAtCuts());
  }
  return work;
}

void PhaseSum::AddLead(const PhaseDiagnosis& phase) {
  if (!phase.lead) return;
  if (phase.lead->loader) loader_.Offer(*phase.lead->loader, phase.duration());
  if (phase.lead->copying) copying_.Offer(*phase.lead->copying, phase.duration());
  const std::optional<LaunchLimit>& limit = phase.lead->launches;
  if (!limit) return;
  if (phase.steps) launches_of_a_step_.Offer(*limit, phase.duration());
  launches_.launches += limit->launches;
  launches_.duration += limit->duration;
  launches_.best += limit->best;
  limited_by_launches_ += phase.duration();
}

std::optional<HostLead> PhaseSum::LeadOf(const PhaseDiagnosis& total) const {
  if (total.verdict.kind == VerdictKind::kInput && loader_.value)
    return HostLead{.loader = loader_.value};
  if (total.verdict.kind != VerdictKind::kHost) return std::nullopt;
  if (total.steps && launches_of_a_step_.value && 2 * limited_by_launches_ > total.duration())
    return HostLead{.launches = launches_of_a_step_.value};
  if (!total.steps && limited_by_launches_ == total.duration())
    return HostLead{.launches = launches_};
  std::optional<HostLead> lead = FindTopFunction(total);
  if (lead && total.host.times.front().activity == Activity::kCopying)
    lead->copying = copying_.value;
  return lead;
}

PhaseDiagnosis PhaseSum::Total(const Trace& trace, Nanos run) const {
  PhaseDiagnosis total = total_;
  total.runs = std::max<uint64_t>(total.runs, 1);
  total.occupancy = occupancy_.Total(trace);
  total.critical_path = path_.Total();
  total.host = Ranked(total.host, total.spent.duration(), run);
  total.idle = idle_.Total();
  total.pacing = LongestKey(pacings_).value_or(Pacing::kFree);
  // If no segment has both directions, then the program uses them at different times.
  total.two_way = ExplainTwoWayUse(total.occupancy, [&](const DeviceOccupancy& /*device*/) {
    return LongestKey(reasons_apart_).value_or(TwoWayReason::kIssuedLater);
  });
  if (std::optional<StepSummary>& steps = total.steps) {
    const auto quantile = [&](double fraction) {
      return std::min<Nanos>(std::llround(step_lengths_.Quantile(fraction)),
                             steps->worst.duration());
    };
    steps->median = quantile(0.5);
    steps->p99 = quantile(0.99);
    steps->worst_stands_out = WorstStandsOut(*steps);
    steps->worst_host.matters = HasItsOwnHostCause(*steps, total.host);
    steps->latency.reset();
    if (total.pacing != Pacing::kFree) steps->latency = std::llround(latencies_.Median());
  } else if (total.kind == PhaseKind::kLoop) {
    total.kind = PhaseKind::kInterlude;
  }
  total.verdict = FindLimit(total, [&] { return idle_.Total(); });
  total.lead = LeadOf(total);
  return total;
}

}  // namespace traceanalyze
