#include "rules/forecast.h"

#include <absl/hash/hash.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <type_traits>

#include "analysis/replay/simulation.h"
#include "base/units.h"

namespace traceanalyze {
namespace {

constexpr double kLargestTrustedError = 0.10;
constexpr double kMostUnexplained = 0.25;

// What no replay covers, as shares of a saving: the fix's own cost, and inferred facts.
constexpr double kModelMargin = 0.04;
constexpr double kInferenceMargin = 0.10;
// And as a share of the judged time: runs of one program differ, and recording slows the host.
constexpr double kRunMargin = 0.04;

constexpr char kCircular[] = "in that program, some work would wait for itself";

// No step starts sooner than it did, whatever is saved before it.
void KeepPace(const Evidence& evidence, Edit& edit) {
  for (const CallIndex call : evidence.steps->first_calls) {
    edit.Add(evidence.graph.nodes_of_call[call].first,
             Edge{.from = kOrigin, .lag = evidence.trace.calls[call].time.start});
  }
}

// Whether bulk copies take enough time for the link's rate to move a prediction noticeably.
bool DependsOnLink(const Evidence& evidence) {
  constexpr Nanos kNegligibleOneIn = 500;
  Nanos copying = 0;
  for (OpIndex index = 0; index < evidence.trace.ops.size(); ++index) {
    const Op& op = evidence.trace.ops[index];
    if (evidence.model.scope.has_op[index] && IsBulkCopy(op)) copying += op.time.duration();
  }
  return copying > evidence.judged_time().duration() / kNegligibleOneIn;
}

}  // namespace

Forecaster::Forecaster(const Evidence& evidence, double unexplained) : evidence_(evidence) {
  const RunModel& model = evidence.model;
  // Edges come from earlier nodes only, so an unchanged replay always finishes.
  check_.duration = *Replay(model, Edit(model));
  if (const Nanos window = model.scope.window.duration(); window > 0) {
    check_.error = static_cast<double>(check_.duration - window) / static_cast<double>(window);
  }

  if (std::abs(check_.error) > kLargestTrustedError) {
    doubt_ =
        absl::StrFormat("replayed with no change, this trace comes out %s too %s",
                        FormatPercent(std::abs(check_.error)), check_.error > 0 ? "long" : "short");
  } else if (unexplained > kMostUnexplained) {
    doubt_ = FormatPercent(unexplained) + " of the critical path is unexplained";
  }
  baseline_ = model.slowed_by_recording.empty() && !evidence.is_paced ? check_.duration
                                                                      : *Replay(model, EditFor({}));
  if (!doubt_ && DependsOnLink(evidence)) {
    for (const LinkVariant variant : {Pessimistic, Optimistic}) {
      variants_.emplace_back(variant, *Replay(model, EditFor({}, variant)));
    }
  }
}

Edit Forecaster::EditFor(const Scenario& scenario) const { return EditFor(scenario, nullptr); }

Edit Forecaster::EditFor(const Scenario& scenario, LinkVariant variant) const {
  Edit edit(evidence_.model);
  RemoveRecording(evidence_.model, edit);
  if (evidence_.is_paced) KeepPace(evidence_, edit);
  if (variant != nullptr)
    std::ranges::transform(evidence_.model.links, edit.links.begin(), variant);
  if (scenario.reshape) scenario.reshape(edit);
  for (const Fault& fault : scenario.fixes)
    fault.rule->apply_fix(evidence_, fault.occurrences, edit);
  return edit;
}

std::optional<Nanos> Forecaster::DurationOf(const Scenario& scenario, LinkVariant variant) const {
  if (scenario.reshape) return Replay(evidence_.model, EditFor(scenario, variant));
  Question question = {{}, variant};
  for (const Fault& fault : scenario.fixes) {
    static_assert(std::has_unique_object_representations_v<Occurrence>);
    const std::string_view bytes(reinterpret_cast<const char*>(fault.occurrences.data()),
                                 fault.occurrences.size_bytes());
    question.first.emplace_back(fault.rule, absl::HashOf(bytes));
  }
  const auto [answer, is_new] = answers_.try_emplace(std::move(question));
  if (is_new) answer->second = Replay(evidence_.model, EditFor(scenario, variant));
  return answer->second;
}

std::optional<Nanos> Forecaster::ExpectedSaving(const Scenario& scenario) const {
  if (scenario.fixes.empty() && !scenario.reshape) return 0;
  const std::optional<Nanos> duration = DurationOf(scenario, nullptr);
  if (!duration) return std::nullopt;
  return baseline_ - *duration;
}

Estimate Forecaster::Spread(const Scenario& scenario, Nanos expected) const {
  Estimate estimate = {expected, expected, expected};
  if (scenario.fixes.empty() && !scenario.reshape) return estimate;
  for (const auto& [variant, unchanged] : variants_) {
    const Nanos saving = unchanged - DurationOf(scenario, variant).value_or(unchanged);
    estimate.low = std::min(estimate.low, saving);
    estimate.high = std::max(estimate.high, saving);
  }
  const double share =
      kModelMargin + std::abs(check_.error) + (scenario.inferred ? kInferenceMargin : 0);
  const auto size = static_cast<double>(std::abs(expected));
  const double between_runs =
      kRunMargin *
      static_cast<double>(std::min(evidence_.judged_time().duration(), unrecorded_window()));
  const auto margin = std::llround(share * size + std::min(between_runs, size / 2));
  estimate.low -= margin;
  // However uncertain a large saving is, most of what the best replay leaves will remain.
  estimate.high += std::clamp<Nanos>((unrecorded_window() - estimate.high) / 3, 0, margin);
  return estimate;
}

Prediction Forecaster::PredictSaving(const Scenario& scenario,
                                     std::optional<Nanos> expected) const {
  if (doubt_ || !expected) return {.reason = doubt_.value_or(kCircular)};
  // Nobody would keep a fix that made things worse.
  Estimate estimate = Spread(scenario, std::max<Nanos>(*expected, 0));
  estimate.low = std::max<Nanos>(estimate.low, 0);
  return {.estimate = estimate};
}

Prediction Forecaster::PredictDuration(const Scenario& scenario,
                                       std::optional<Nanos> expected_saving) const {
  if (doubt_ || !expected_saving) return {.reason = doubt_.value_or(kCircular)};
  const Estimate saving = Spread(scenario, *expected_saving);
  const auto after = [&](Nanos saved) { return std::max<Nanos>(0, unrecorded_window() - saved); };
  return {.estimate = Estimate{after(saving.high), after(saving.expected), after(saving.low)}};
}

}  // namespace traceanalyze
