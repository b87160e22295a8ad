#include "report/narrative/promise.h"

#include <absl/strings/str_format.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "base/units.h"
#include "report/narrative/narrative.h"
#include "report/narrative/phrases.h"

namespace traceanalyze {
namespace {

// What the fixes do to the median step of the loops that they shorten, or else of the longest.
std::string StepSentences(const Report& report, const char* would) {
  constexpr size_t kMostLoops = 2;
  const Diagnosis& diagnosis = report.diagnosis;
  std::vector<const PhaseDiagnosis*> loops;
  for (const PhaseDiagnosis& phase : diagnosis.phases) loops.push_back(&phase);
  std::ranges::stable_sort(loops, std::greater(), &PhaseDiagnosis::duration);
  std::string text;
  size_t told = 0;
  for (const PhaseDiagnosis* loop : loops) {
    const std::optional<StepSummary>& steps = loop->steps;
    if (!steps || steps->count == 1 || !steps->fixed_median || ++told > kMostLoops) continue;
    absl::StrAppendFormat(&text, " A %s %s go from %s to %s.", StepOf(report, *loop, *steps), would,
                          FormatDuration(steps->median), EstimatePhrase(*steps->fixed_median));
  }
  const StepSummary* steps = diagnosis.steps();
  if (told > 0 || steps == nullptr || steps->count == 1) return text;
  const PhaseDiagnosis& longest = diagnosis.phases[diagnosis.longest_loop];
  // The steps of a loop with under a quarter of the work would seem to stand for the program.
  if (4 * longest.duration() < diagnosis.judged_time) return text;
  const std::optional<UntracedTime>& untraced = diagnosis.untraced;
  text = absl::StrFormat(
      " A %s would still take %s", StepOf(report, longest, *steps),
      FormatDuration(untraced && untraced->step ? untraced->step->untraced : steps->median));
  const VerdictKind kind = longest.verdict.kind;
  if (kind == VerdictKind::kSerialization || kind == VerdictKind::kUnknown) return text + ".";
  return text + ", and is " + LimitPhrase(longest.verdict) + ".";
}

// `is_first` says that no less doubtful promise came before it.
std::string PromiseSentence(const Report& report, const Promise& promise, bool is_first) {
  const std::string time = EstimatePhrase(WhileCaptured(report, promise.duration));
  const std::string rules = ListPhrase(promise.rules);
  const char* too = is_first ? "" : " as well";
  switch (promise.change) {
    case Change::kLocal:
      return absl::StrFormat("Local fixes for %s would take it to %s.", rules, time);
    case Change::kUnchecked:
      return absl::StrFormat(
          "Fixing %s%s would take it to %s, on conditions that the trace cannot check.", rules, too,
          time);
    case Change::kRestructure:
      return absl::StrFormat("Restructuring the program for %s%s could at best take it to %s.",
                             rules, too, time);
  }
  return "";
}

// The same edit often mends a warm-up too, which the promised time leaves as it is.
std::string SetUpSentence(const Report& report) {
  const std::vector<Finding>& findings = report.diagnosis.findings;
  for (const Finding& note : report.diagnosis.setup_findings) {
    const auto same = std::ranges::find(findings, note.rule, &Finding::rule);
    if (same == findings.end() || same->severity != Severity::kWarning || !note.saving.estimate)
      continue;
    const auto is_shared = [&](const FindingSite& site) {
      return std::ranges::any_of(
          same->sites, [&](const FindingSite& own) { return own.where.key == site.where.key; });
    };
    if (!std::ranges::all_of(note.sites, is_shared)) continue;
    return absl::StrFormat(" The fix for %s would save about %s more in %s.", note.rule,
                           FormatDuration(note.saving.estimate->expected),
                           QuotedName(report.diagnosis.phases[note.phases.front().phase]));
  }
  return "";
}

}  // namespace

std::string PromiseSentences(const Report& report) {
  const std::vector<Promise>& promises = report.diagnosis.promises;
  std::string text;
  for (const Promise& promise : promises) {
    text += (text.empty() ? "" : " ") + PromiseSentence(report, promise, text.empty());
  }
  const bool is_ceiling = !promises.empty() && promises.back().change == Change::kRestructure;
  return text + SetUpSentence(report) +
         StepSentences(report, is_ceiling            ? "could at best"
                               : promises.size() > 1 ? "would then"
                                                     : "would");
}

Estimate WhileCaptured(const Report& report, const Estimate& window) {
  const auto less = [&](Nanos time) {
    return std::max<Nanos>(0, time - report.program.outline.uncaptured.duration());
  };
  return {less(window.low), less(window.expected), less(window.high)};
}

std::string StepsNoun(StepUnit unit) {
  if (unit == StepUnit::kToken) return "token";
  return unit == StepUnit::kTrainingStep ? "training step" : "step";
}

size_t CountLoops(const Report& report) {
  return std::ranges::count(report.diagnosis.phases, PhaseKind::kLoop, &PhaseDiagnosis::kind);
}

std::string StepOf(const Report& report, const PhaseDiagnosis& loop, const StepSummary& steps) {
  return StepsNoun(steps.unit) + (CountLoops(report) > 1 ? " of " + QuotedName(loop) : "");
}

}  // namespace traceanalyze
