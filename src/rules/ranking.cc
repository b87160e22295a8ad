#include "rules/ranking.h"

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <tuple>

namespace traceanalyze {
namespace {

Nanos SavingAlone(const Finding& finding) {
  return finding.saving.estimate ? finding.saving.estimate->expected : 0;
}

// What a finding is worth: its larger saving or, if those are withheld, its critical-path time.
Nanos WeightOf(const Finding& finding) {
  if (!finding.saving.estimate) return finding.critical_path;
  return std::max(SavingAlone(finding), finding.joint_saving.value_or(0));
}

// The saving of every fix but those at the `skipped` positions.
Nanos SavingOfAllBut(std::span<const Fault> faults, std::span<const Finding> findings,
                     const Forecaster& forecaster, std::initializer_list<size_t> skipped) {
  Scenario scenario;
  size_t last = 0;
  for (size_t fault = 0; fault < faults.size(); ++fault) {
    if (std::ranges::count(skipped, fault) > 0) continue;
    scenario.fixes.push_back(faults[fault]);
    last = fault;
  }
  if (scenario.fixes.size() == 1) return SavingAlone(findings[last]);
  return forecaster.ExpectedSaving(scenario).value_or(0);
}

}  // namespace

std::vector<Scenario> JointScenarios(std::span<const Fault> faults) {
  if (faults.size() < 2) return {};
  std::vector<Scenario> scenarios(faults.size() + 1, {{faults.begin(), faults.end()}});
  for (size_t fault = 0; fault < faults.size(); ++fault) {
    scenarios[fault].fixes.erase(scenarios[fault].fixes.begin() + fault);
  }
  return scenarios;
}

void GradeFinding(Nanos threshold, Finding& finding) {
  const Nanos weight = WeightOf(finding);
  finding.severity = weight > 0 && weight >= threshold ? Severity::kWarning : Severity::kNote;
}

bool MayNeedOthers(const Finding& finding) {
  const Nanos joint = finding.joint_saving.value_or(0);
  return finding.severity == Severity::kWarning && 4 * (joint - SavingAlone(finding)) > joint;
}

void WeighFindings(std::span<const Fault> faults, const Forecaster& forecaster, Nanos threshold,
                   std::span<Finding> findings) {
  std::vector<Nanos> without(faults.size());
  if (!forecaster.doubt()) {
    const Nanos with_all = SavingOfAllBut(faults, findings, forecaster, {});
    for (size_t fault = 0; fault < faults.size(); ++fault) {
      without[fault] = SavingOfAllBut(faults, findings, forecaster, {fault});
      findings[fault].joint_saving = std::max<Nanos>(0, with_all - without[fault]);
    }
  }
  for (Finding& finding : findings) GradeFinding(threshold, finding);

  // A fix needs another if, with that one left undone, a good part of its extra saving is lost.
  for (size_t masked = 0; masked < faults.size(); ++masked) {
    Finding& finding = findings[masked];
    const Nanos joint = finding.joint_saving.value_or(0);
    const Nanos extra = joint - SavingAlone(finding);
    if (!MayNeedOthers(finding)) continue;
    for (size_t other = 0; other < faults.size(); ++other) {
      if (other == masked || 4 * findings[other].joint_saving.value_or(0) < extra) continue;
      const Nanos left =
          without[other] - SavingOfAllBut(faults, findings, forecaster, {masked, other});
      if (4 * (joint - left) >= extra) finding.needs.push_back(findings[other].rule);
    }
  }
}

void WeighLatencies(std::span<const std::optional<Nanos>> latencies, double least_share,
                    std::span<Finding> findings) {
  for (Finding& finding : findings) {
    const auto is_paced = [&](const FindingInPhase& share) {
      return latencies[share.phase].has_value();
    };
    if (std::ranges::all_of(finding.phases, is_paced)) finding.severity = Severity::kNote;
    finding.cuts_latency =
        finding.severity == Severity::kNote &&
        std::ranges::any_of(finding.phases, [&](const FindingInPhase& share) {
          return share.latency_saving &&
                 Share(*share.latency_saving, latencies[share.phase].value_or(0)) >= least_share;
        });
  }
}

void PutLargestFirst(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, std::greater(), [](const Finding& finding) {
    return std::tuple(SavingAlone(finding), WeightOf(finding));
  });
}

void RankFindings(Nanos judged_time, std::span<const Nanos> phase_times,
                  std::vector<Finding>& findings) {
  const auto weighs_on_its_phase = [&](const FindingInPhase& share) {
    const Nanos saving = share.saving.value_or(0);
    return saving >= kMillisecond && 10 * saving >= phase_times[share.phase];
  };
  // A reader would not miss a thousandth of the time, unless it is a tenth of one phase.
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.severity == Severity::kNote && !finding.cuts_latency &&
           std::max(WeightOf(finding), finding.blocked) < judged_time / 1000 &&
           std::ranges::none_of(finding.phases, weighs_on_its_phase);
  });
  PutLargestFirst(findings);
}

}  // namespace traceanalyze
