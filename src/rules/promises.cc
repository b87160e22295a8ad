#include "rules/promises.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "rules/finding.h"

namespace traceanalyze {
namespace {

// The window with the warnings fixed at the sites whose change is no more doubtful than `most`.
Prediction PredictDurationUpTo(Change most, const Evidence& evidence, std::span<const Fault> faults,
                               std::span<const Finding> findings, const Forecaster& forecaster) {
  std::deque<std::vector<Occurrence>> kept;
  Scenario scenario;
  for (size_t fault = 0; fault < faults.size(); ++fault) {
    const Finding& finding = findings[fault];
    if (finding.severity != Severity::kWarning) continue;
    const auto is_fixed = [&](const FindingSite& site) { return site.fix.change <= most; };
    const Occurrences fixed =
        std::ranges::all_of(finding.sites, is_fixed)
            ? faults[fault].occurrences
            : kept.emplace_back(OccurrencesUpTo(most, evidence, faults[fault], finding));
    if (fixed.empty()) continue;
    scenario.fixes.push_back({faults[fault].rule, fixed});
    scenario.inferred |= finding.inferred;
  }
  return forecaster.PredictDuration(scenario, forecaster.ExpectedSaving(scenario));
}

std::vector<std::string> WarningsWith(Change change, std::span<const Finding> findings) {
  std::vector<std::string> rules;
  for (const Finding& finding : findings) {
    const auto has_it = [&](const FindingSite& site) { return site.fix.change == change; };
    if (finding.severity == Severity::kWarning && std::ranges::any_of(finding.sites, has_it))
      rules.push_back(finding.rule);
  }
  return rules;
}

}  // namespace

void PredictDurations(const Evidence& evidence, std::span<const Fault> faults,
                      const Forecaster& forecaster, Diagnosis& diagnosis) {
  const auto predict = [&](Change most) {
    return PredictDurationUpTo(most, evidence, faults, diagnosis.findings, forecaster);
  };
  diagnosis.unfixed_duration = forecaster.PredictDuration({}, 0);
  diagnosis.local_duration = predict(Change::kLocal);
  diagnosis.unchecked_duration = predict(Change::kUnchecked);
  diagnosis.fixed_duration = predict(Change::kRestructure);
}

void MakePromises(Nanos threshold, Diagnosis& diagnosis) {
  const std::optional<Estimate>& unfixed = diagnosis.unfixed_duration.estimate;
  if (!unfixed) return;

  Nanos promised = unfixed->expected;
  std::optional<Promise> slight;
  for (const auto& [change, duration] :
       {std::pair(Change::kLocal, diagnosis.local_duration.estimate),
        std::pair(Change::kUnchecked, diagnosis.unchecked_duration.estimate),
        std::pair(Change::kRestructure, diagnosis.fixed_duration.estimate)}) {
    std::vector<std::string> rules = WarningsWith(change, diagnosis.findings);
    if (rules.empty() || !duration) continue;
    Promise promise = {change, std::move(rules), *duration};
    if (promised - duration->expected < threshold) {
      slight = std::move(promise);
      continue;
    }
    promised = duration->expected;
    diagnosis.promises.push_back(std::move(promise));
  }
  if (diagnosis.promises.empty() && slight) diagnosis.promises.push_back(std::move(*slight));
}

}  // namespace traceanalyze
