#pragma once

#include <optional>
#include <span>
#include <vector>

#include "rules/blame.h"
#include "rules/diagnose.h"
#include "rules/forecast.h"
#include "rules/host/profiler.h"

namespace traceanalyze {

// The critical path of each time that a diagnosis speaks of.
struct PhasePaths {
  PathTotals window;
  PathTotals work;  // Every loop and interlude.
  PathTotals before_longest_loop;
  PathTotals focused_step;
  // For each phase.
  std::vector<PathTotals> phases;
  std::vector<PathTotals> worst_steps;
};

PhasePaths TracePhasePaths(const Blame& blame, const Program& program, const FocusChoice& focus);

// Fills in the phases, the focus and the run's verdict, once the findings are ranked.
class PhaseJudge {
 public:
  // `fixed` fixes every warning.
  PhaseJudge(const Evidence& evidence, const Blame& blame, const PhasePaths& paths,
             const Forecaster& forecaster, const Scenario& fixed, double warning_share);

  void Judge(const FocusChoice& focus, Diagnosis& diagnosis) const;

 private:
  PhaseDiagnosis Summarize(Index phase, std::span<const OpIndex> ops) const;
  IdleTime IdleTimeOfWork(const Diagnosis& diagnosis) const;

  const Program& program_;
  const Evidence& evidence_;
  const Blame& blame_;
  const PhasePaths& paths_;
  const Forecaster& forecaster_;
  const Scenario& fixed_;
  const double warning_share_;
  const HostProfiler host_;
};

}  // namespace traceanalyze
