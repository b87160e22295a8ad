#include "compare/check.h"

#include <absl/strings/str_format.h>

#include <algorithm>
#include <set>
#include <utility>

namespace traceanalyze {
namespace {

// How many times as often a site of the baseline must occur to count as worse. Which occurrences
// a rule blames depends a little on timing.
constexpr double kMarkedGrowth = 1.5;

// The part of `finding`'s weight that falls to one site.
double WeightOf(const FindingSummary& finding, const SiteSummary& site) {
  if (finding.blocked > 0) return finding.weight * site.blocked / finding.blocked;
  return finding.weight * site.count / std::max(finding.count, 1.0);
}

class Checker {
 public:
  Checker(const Summary& run, const Budget& budget) : run_(run), budget_(budget) {}

  void CheckLimit(const Limit& limit) {
    const Metric& metric = *limit.metric;
    const auto value = run_.values.find(metric.key);
    if (value == run_.values.end()) return CannotMeasure(metric.key, metric.basis == Basis::kStep);
    Compare(metric.key, value->second, limit.value, metric.unit, limit.is_minimum, "the budget");
  }

  void CheckOccurrences(const std::string& rule, double most, bool per_step) {
    const std::string subject = rule + (per_step ? " per step" : "");
    if (per_step && run_.steps == 0) return CannotMeasure(subject, true);
    const FindingSummary* finding = run_.FindFinding(rule);
    const FindingSummary rest = finding ? Unexcused(*finding) : FindingSummary();
    const double count = rest.count / (per_step ? run_.steps : 1);
    if (Record(subject, count, most, Unit::kCount, false)) return;
    result_.violations.push_back(
        {rule,
         absl::StrFormat("%s, where the budget allows %s%s", rest.title,
                         FormatQuantity(most, Unit::kCount), per_step ? " a step" : ""),
         rest.sites});
  }

  void CheckWarnings(double most) {
    std::vector<Violation> warnings;
    for (const FindingSummary& finding : run_.findings) {
      if (!finding.is_warning) continue;
      const FindingSummary rest = Unexcused(finding);
      if (rest.count == finding.count || (rest.count > 0 && Matters(rest.weight))) {
        warnings.push_back({rest.rule, rest.title, rest.sites});
      }
    }
    LimitNumber("warnings", warnings, most);
  }

  void CheckHazards(bool only_possible, double most, const Summary* baseline) {
    std::vector<Violation> hazards;
    for (const HazardSummary& hazard : run_.hazards) {
      if (hazard.IsOnlyPossible() != only_possible) continue;
      if (baseline != nullptr && baseline->FindHazard(hazard) != nullptr) continue;
      const Violation violation = {hazard.rule, hazard.title + " (" + hazard.confidence + ")",
                                   hazard.sites};
      const auto is_excused = [&](const SiteSummary& site) { return Excuse(violation, site); };
      if (std::ranges::none_of(hazard.sites, is_excused)) hazards.push_back(violation);
    }
    LimitNumber(
        std::string(baseline ? "new " : "") + (only_possible ? "possible_hazards" : "hazards"),
        hazards, most);
  }

  void CompareWith(const Baseline& baseline) {
    const Summary& old = baseline.summary;
    const bool by_step = run_.steps > 0 && old.steps > 0;
    for (const std::string key : {"h2d_copies", "h2d_bytes", "d2h_copies", "d2h_bytes",
                                  "p2p_copies", "p2p_bytes", "pageable_copies", "pageable_bytes"}) {
      // Equal totals are the same work, wherever each run's steady state was found to begin.
      if (run_.values.at(key) == old.values.at(key)) {
        CompareMetric(key, old, 0);
        continue;
      }
      const size_t violations = result_.violations.size();
      if (by_step) CompareMetric(key + "_per_step", old, baseline.tolerance);
      // The totals show what is added before or after the steps, unless more steps explain it.
      const bool totals_compare = !by_step || run_.steps == old.steps || old.values.at(key) == 0;
      if (totals_compare && result_.violations.size() == violations)
        CompareMetric(key, old, baseline.tolerance);
    }
    if (baseline.timing_tolerance) {
      CompareMetric(by_step ? "step_median_ns" : "duration_ns", old, *baseline.timing_tolerance);
    }

    std::vector<Violation> warnings;
    for (const FindingSummary& finding : run_.findings) {
      if (!finding.is_warning) continue;
      const double scale = by_step ? run_.steps / old.steps : 1;
      if (auto worse = Worsening(Unexcused(finding), old.FindFinding(finding.rule), scale)) {
        warnings.push_back(std::move(*worse));
      }
    }
    LimitNumber("new warnings", warnings, 0);
  }

  CheckResult Finish() && {
    for (const Suppression& suppression : budget_.suppressions) {
      if (!used_.contains(&suppression)) result_.unused_suppressions.push_back(suppression);
    }
    return std::move(result_);
  }

 private:
  bool Matters(double weight) const { return weight >= run_.warning_share * run_.judged; }

  void CannotMeasure(const std::string& subject, bool needs_steps) {
    result_.obstacles.push_back(
        absl::StrFormat("The budget limits %s, but %s has no %s.", subject, run_.name,
                        needs_steps ? "steps: mark each with an NVTX range" : "such copies"));
  }

  // Returns whether the limit holds.
  bool Record(const std::string& subject, double actual, double limit, Unit unit, bool is_minimum) {
    const bool holds = is_minimum ? actual >= limit : actual <= limit;
    std::string shown = FormatQuantity(actual, unit);
    std::string shown_limit = FormatQuantity(limit, unit);
    if (!holds && shown == shown_limit) {
      shown = absl::StrFormat("%.15g", actual);
      shown_limit = absl::StrFormat("%.15g", limit);
    }
    result_.comparisons.push_back(
        {subject, shown, (is_minimum ? "at least " : "at most ") + shown_limit, holds});
    return holds;
  }

  void Compare(const std::string& key, double actual, double limit, Unit unit, bool is_minimum,
               const std::string& source) {
    if (Record(key, actual, limit, unit, is_minimum)) return;
    const Comparison& failed = result_.comparisons.back();
    result_.violations.push_back(
        {key, absl::StrFormat("%s, where %s allows %s", failed.actual, source, failed.limit)});
  }

  void CompareMetric(const std::string& key, const Summary& old, double tolerance) {
    const double now = run_.values.at(key);
    const double most = old.values.at(key) * (1 + tolerance);
    if (now > 0 || most > 0) Compare(key, now, most, FindMetric(key)->unit, false, "the baseline");
  }

  void LimitNumber(const std::string& subject, const std::vector<Violation>& found, double most) {
    if (Record(subject, found.size(), most, Unit::kCount, false)) return;
    result_.violations.insert(result_.violations.end(), found.begin(), found.end());
  }

  // Returns whether a suppression matches the site, and lists the site once if so.
  bool Excuse(const Violation& violation, const SiteSummary& site) {
    const auto suppression = std::ranges::find_if(
        budget_.suppressions,
        [&](const Suppression& any) { return any.Matches(violation.id, site); });
    if (suppression == budget_.suppressions.end()) return false;
    used_.insert(&*suppression);
    if (listed_.insert(site.fingerprint).second) {
      result_.excused.push_back({violation.id, violation.message, {site}, suppression->reason});
    }
    return true;
  }

  // What is left of a finding without its suppressed sites.
  FindingSummary Unexcused(const FindingSummary& finding) {
    // A report lists only the largest sites. An empty one stands for the others.
    const Violation violation = {finding.rule, finding.title};
    if (Excuse(violation, {.fingerprint = finding.rule})) return {};
    FindingSummary rest = finding;
    std::erase_if(rest.sites, [&](const SiteSummary& site) {
      if (!Excuse(violation, site)) return false;
      rest.count -= site.count;
      rest.blocked -= site.blocked;
      rest.weight -= WeightOf(finding, site);
      return true;
    });
    return rest;
  }

  // A finding near the threshold is a warning in one run and a note in the next, and small sites
  // come and go. So only what is costly by itself, and new or markedly more frequent, is worse.
  std::optional<Violation> Worsening(const FindingSummary& now, const FindingSummary* old,
                                     double scale) const {
    if (now.count <= 0 || !Matters(now.weight)) return std::nullopt;
    if (old == nullptr) return Violation{now.rule, now.title + ", unlike the baseline", now.sites};
    Violation worse = {now.rule, now.title + ", and the baseline has these less often or never"};
    for (const SiteSummary& site : now.sites) {
      const SiteSummary* was = old->FindSite(site.fingerprint);
      const bool is_known = was != nullptr && site.count < kMarkedGrowth * was->count * scale;
      if (!is_known && Matters(WeightOf(now, site))) worse.sites.push_back(site);
    }
    return worse.sites.empty() ? std::nullopt : std::optional(worse);
  }

  const Summary& run_;
  const Budget& budget_;
  CheckResult result_;
  std::set<const Suppression*> used_;
  std::set<std::string> listed_;
};

}  // namespace

ExitCode CheckResult::Status() const {
  if (!obstacles.empty()) return ExitCode::kUnusableInput;
  return violations.empty() ? ExitCode::kOk : ExitCode::kGateFailed;
}

CheckResult Check(const Summary& run, const Budget& budget,
                  const std::optional<Baseline>& baseline) {
  Checker checker(run, budget);
  const Summary* old = baseline ? &baseline->summary : nullptr;
  checker.CheckHazards(false, budget.hazards, old);
  if (budget.possible_hazards) checker.CheckHazards(true, *budget.possible_hazards, old);
  for (const Limit& limit : budget.limits) checker.CheckLimit(limit);
  for (const auto& [rule, most] : budget.findings) checker.CheckOccurrences(rule, most, false);
  for (const auto& [rule, most] : budget.findings_per_step)
    checker.CheckOccurrences(rule, most, true);
  if (budget.warnings) checker.CheckWarnings(*budget.warnings);
  if (baseline) checker.CompareWith(*baseline);

  CheckResult result = std::move(checker).Finish();
  const std::vector<std::string> flaws = Flaws(run, old);
  result.obstacles.insert(result.obstacles.begin(), flaws.begin(), flaws.end());
  result.name = run.name;
  result.against = budget.name.empty() && old ? old->name : budget.name;
  return result;
}

}  // namespace traceanalyze
