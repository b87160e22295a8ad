#include "compare/diff.h"

#include <algorithm>
#include <cmath>

namespace traceanalyze {
namespace {

// One run's side of every Change.
struct Side {
  const Summary& run;
  double steps;  // What its figures are divided by.
  bool is_after;

  template <typename Value>
  std::optional<Value>& Of(Change<Value>& change) const {
    return is_after ? change.after : change.before;
  }
};

void AddCauses(const Side& side, std::vector<CauseChange>& causes) {
  for (const FindingSummary& finding : side.run.findings) {
    auto cause = std::ranges::find(causes, finding.rule, &CauseChange::rule);
    if (cause == causes.end()) cause = causes.insert(cause, {finding.rule});
    side.Of(cause->severity) = finding.is_warning ? "warning" : "note";
    side.Of(cause->count) = finding.count / side.steps;
    side.Of(cause->critical_path) = finding.critical_path / side.steps;
    if (finding.saving) side.Of(cause->saving) = *finding.saving / side.steps;

    for (const SiteSummary& site : finding.sites) {
      auto change = std::ranges::find(cause->sites, site.fingerprint,
                                      [](const SiteChange& any) { return any.site.fingerprint; });
      if (change == cause->sites.end()) change = cause->sites.emplace(change);
      change->site = site;
      side.Of(change->count) = site.count / side.steps;
      side.Of(change->blocked) = site.blocked / side.steps;
    }
  }
}

bool IsUnchanged(const SiteChange& change) {
  const Change<double>& count = change.count;
  return count.before && count.after &&
         std::abs(*count.after - *count.before) <= 0.05 * *count.before;
}

void Predict(double steps, Diff& diff) {
  size_t warnings = 0;
  for (const CauseChange& cause : diff.causes) {
    if (cause.severity.before != "warning") continue;
    ++warnings;
    if (cause.severity.after == "warning") continue;
    diff.fixed_rules.push_back(cause.rule);
    diff.predicted_saving = cause.saving.before;
  }
  if (diff.fixed_rules.size() < 2) return;
  diff.predicted_saving.reset();  // Savings do not add.
  if (diff.fixed_rules.size() == warnings && diff.before.fixed_duration) {
    diff.predicted_saving =
        (diff.before.values.at("duration_ns") - *diff.before.fixed_duration) / steps;
  }
}

}  // namespace

Diff Compare(const Summary& before, const Summary& after) {
  Diff diff = {before, after, before.steps > 0 && after.steps > 0};
  const Side earlier = {before, diff.by_step ? before.steps : 1, false};
  const Side later = {after, diff.by_step ? after.steps : 1, true};
  const auto time_of = [&](const Summary& run) {
    return diff.by_step ? run.judged / run.steps : run.values.at("duration_ns");
  };
  diff.time_before = time_of(before);
  diff.time_after = time_of(after);

  AddCauses(earlier, diff.causes);
  AddCauses(later, diff.causes);
  for (CauseChange& cause : diff.causes) std::erase_if(cause.sites, IsUnchanged);
  Predict(earlier.steps, diff);

  for (const HazardSummary& hazard : after.hazards) {
    diff.hazards.push_back({hazard, before.FindHazard(hazard) ? "kept" : "new"});
  }
  for (const HazardSummary& hazard : before.hazards) {
    if (after.FindHazard(hazard) == nullptr) diff.hazards.push_back({hazard, "gone"});
  }
  diff.caveats = Flaws(after, &before);
  return diff;
}

}  // namespace traceanalyze
