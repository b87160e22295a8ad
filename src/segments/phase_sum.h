#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "segments/occupancy_sum.h"
#include "segments/summary.h"
#include "segments/sums.h"

namespace traceanalyze {

// One phase, over the segments that it runs in.
class PhaseSum {
 public:
  // `before` is the critical path up to its start.
  PhaseSum(PhaseKind kind, PathBreakdown before);

  // How like this one a segment's phase is, from 0 if it is another to 1.
  double Likeness(const PhaseDiagnosis& phase, const PhaseFacts& facts) const;

  void Add(const SegmentSummary& segment, Index index);

  // Its verdict is only its limit, and it lacks all that depends on which findings are warnings.
  PhaseDiagnosis Total(const Trace& trace, Nanos run) const;
  PhaseWork Work() const;
  std::optional<Nanos> AddedToAStep() const { return added_to_a_step_.value; }  // By the recorder.
  const PathBreakdown& path_before() const { return path_before_; }
  const std::optional<Occupancy>& median_step() const { return median_step_.value; }

 private:
  struct PatternSum {
    Distribution low;
    Distribution median;
    Distribution high;
    std::vector<std::pair<double, double>> running_sums = {
        {0, 0}};  // Of units and amounts, at each cut.

    double SwingAtCuts() const;
  };

  void AddSteps(const StepSummary& steps, const Distribution& lengths);
  void AddWork(const PhaseWork& work, uint64_t units);
  void AddLead(const PhaseDiagnosis& phase);
  std::optional<HostLead> LeadOf(const PhaseDiagnosis& total) const;

  PhaseDiagnosis total_;
  PathBreakdown path_before_;
  Foremost<std::set<std::string>> operations_;
  OccupancySum occupancy_;
  PathSum path_;
  IdleSum idle_;
  std::map<Pacing, Nanos> pacings_;
  std::map<TwoWayReason, Nanos> reasons_apart_;
  Distribution step_lengths_;
  Distribution latencies_;

  PhaseWork work_;
  Distribution step_kernels_;
  std::array<PatternSum, kPatternKeys.size()> patterns_;

  Foremost<Occupancy> median_step_;
  Foremost<Nanos> added_to_a_step_;
  Foremost<LaunchLimit> launches_of_a_step_;
  LaunchLimit launches_;
  Nanos limited_by_launches_ = 0;
  Foremost<LoaderAdvice> loader_;
  Foremost<CopyingAdvice> copying_;
};

}  // namespace traceanalyze
