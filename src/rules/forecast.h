#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "analysis/replay/call_costs.h"
#include "analysis/replay/phase_clock.h"
#include "rules/diagnosis.h"
#include "rules/rule.h"

namespace traceanalyze {

// A program that was not run: the recorded one with these faults fixed.
struct Scenario {
  std::vector<Fault> fixes;
  std::function<void(Edit&)> reshape;  // Other changes, made first.
  bool inferred = false;               // It rests on something inferred from timing.
};

// Why no prediction should be given, if the model has not earned trust. `unexplained` is the share
// of the path that has no blocker.
std::optional<std::string> FindReplayDoubt(const ReplayCheck& check, double unexplained);

// Turns replays into predictions. A prediction is a difference between two replays, so that what
// the model gets wrong in both cancels, and both leave out what the recorder is known to cost.
class Forecaster {
 public:
  // No replay starts a step of a paced loop sooner than it started.
  Forecaster(const Evidence& evidence, bool assumes_paced);

  // Must come before any prediction.
  void set_doubt(std::optional<std::string> doubt) { doubt_ = std::move(doubt); }

  Pacing PacingOf(Index phase) const;
  // From the first call of a loop's median step to the end of its work, unrecorded.
  Nanos LatencyOf(Index phase) const { return baseline_.latencies[phase]; }
  const ReplayCheck& check() const { return check_; }
  const std::optional<std::string>& doubt() const { return doubt_; }

  // What the recorder added to each time. Nothing unless its cost for each call was measured, or
  // where predictions are withheld.
  std::optional<ReplayedTimes> AddedByRecording() const;

  Edit EditFor(const Scenario& scenario) const;

  // Makes the replays that predicting these will ask for, on two threads and beside `meanwhile`,
  // which must not use this object. `ranged` are to have a range too.
  void ReplayAhead(std::span<const Scenario> ranged, std::span<const Scenario> others,
                   absl::FunctionRef<void()> meanwhile) const;

  // Negative if the scenario is slower. Nothing if its work would wait for itself.
  std::optional<Nanos> ExpectedSaving(const Scenario& scenario) const;
  // What it cuts from each phase, median step and latency. Nothing where predictions are withheld.
  std::optional<ReplayedTimes> SavingsByPhase(const Scenario& scenario) const;
  bool TouchesInference(const Scenario& scenario) const;

  // Puts a range around a saving, by replaying with the slowest and fastest likely link.
  Prediction PredictSaving(const Scenario& scenario, std::optional<Nanos> expected) const;
  Prediction PredictDuration(const Scenario& scenario, std::optional<Nanos> expected_saving) const;
  // A loop's median step, if the scenario cuts at least that share from it.
  std::optional<Estimate> PredictStep(const Scenario& scenario, Index phase, Nanos recorded,
                                      double least_share) const;

 private:
  using LinkVariant = LinkRates (*)(const ReferenceLink&);
  struct Outcome {
    std::optional<ReplayedTimes> times;
    bool touches_inference = false;
  };

  void KeepPace(Edit& edit) const;
  Edit EditFor(const Scenario& scenario, LinkVariant variant) const;
  Outcome Replayed(const Scenario& scenario, LinkVariant variant) const;
  Outcome OutcomeOf(const Scenario& scenario, LinkVariant variant) const;
  ReplayedTimes TimeUnchanged(const Edit& edit) const;
  Estimate Spread(const Scenario& scenario, Nanos expected) const;
  Nanos unrecorded_window() const {
    return evidence_.program.OwnWindow().duration() - (check_.duration - baseline_.window);
  }

  const Evidence& evidence_;
  const bool assumes_paced_;
  const PhaseClock clock_;
  const std::optional<CallCosts> call_costs_ = CallCosts::Of(evidence_.model);
  ReplayCheck check_;
  ReplayedTimes unchanged_;
  ReplayedTimes baseline_;  // The replay without the recorder, and with no other change.
  std::optional<std::string> doubt_;
  std::vector<LinkVariant> variants_;  // Empty if the link hardly matters.

  // Findings, joint savings and the verdict ask for many of the same replays. A fix is known by
  // its rule and a hash of its occurrences.
  using Question = std::pair<std::vector<std::pair<const Rule*, size_t>>, LinkVariant>;
  static Question QuestionOf(const Scenario& scenario, LinkVariant variant);
  mutable absl::flat_hash_map<Question, Outcome> answers_;
};

}  // namespace traceanalyze
