#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "rules/diagnosis.h"
#include "rules/rule.h"

namespace traceanalyze {

// A program that was not run: the recorded one with these faults fixed.
struct Scenario {
  std::vector<Fault> fixes;
  std::function<void(Edit&)> reshape;  // Other changes, made first.
  bool inferred = false;               // It rests on a fact inferred from timing.
};

// Turns replays into predictions. A prediction is a difference between two replays, so that what
// the model gets wrong in both cancels, and both leave out the recorder's stalls.
class Forecaster {
 public:
  // `unexplained` is the share of the critical path that has no blocker.
  Forecaster(const Evidence& evidence, double unexplained);

  const ReplayCheck& check() const { return check_; }
  // Why no prediction is given, if the model has not earned trust on this trace.
  const std::optional<std::string>& doubt() const { return doubt_; }

  Edit EditFor(const Scenario& scenario) const;

  // Negative if the scenario is slower. Nothing if its work would wait for itself.
  std::optional<Nanos> ExpectedSaving(const Scenario& scenario) const;

  // Puts a range around that, by replaying with the slowest and fastest likely link.
  Prediction PredictSaving(const Scenario& scenario, std::optional<Nanos> expected) const;
  Prediction PredictDuration(const Scenario& scenario, std::optional<Nanos> expected_saving) const;

 private:
  using LinkVariant = LinkRates (*)(const ReferenceLink&);
  Edit EditFor(const Scenario& scenario, LinkVariant variant) const;
  std::optional<Nanos> DurationOf(const Scenario& scenario, LinkVariant variant) const;
  Estimate Spread(const Scenario& scenario, Nanos expected) const;
  Nanos unrecorded_window() const {
    return evidence_.model.scope.window.duration() - (check_.duration - baseline_);
  }

  const Evidence& evidence_;
  ReplayCheck check_;
  Nanos baseline_ = 0;  // The replay without the recorder, and with no other change.
  std::optional<std::string> doubt_;
  // The unchanged replay with each variant of the link. Empty if the link hardly matters.
  std::vector<std::pair<LinkVariant, Nanos>> variants_;

  // Findings, joint savings and the verdict ask for many of the same replays. A fix is known by
  // its rule and a hash of its occurrences.
  using Question = std::pair<std::vector<std::pair<const Rule*, size_t>>, LinkVariant>;
  mutable absl::flat_hash_map<Question, std::optional<Nanos>> answers_;
};

}  // namespace traceanalyze
