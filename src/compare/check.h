// Decides whether a run may pass a gate.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "compare/budget.h"
#include "compare/summary.h"

namespace traceanalyze {

// An earlier run that this one may not be worse than.
struct Baseline {
  Summary summary;
  double tolerance = 0;                    // By what fraction counts and bytes may grow.
  std::optional<double> timing_tolerance;  // Likewise for times; without it they are not gated.
};

// Something that fails the gate, unless it has an excuse.
struct Violation {
  std::string id;  // A rule, or a metric's key.
  std::string message;
  std::vector<SiteSummary> sites;
  std::string excuse;  // A suppression's reason.
};

// One comparison, passed or not.
struct Comparison {
  std::string subject;
  std::string actual;
  std::string limit;
  bool holds = false;
};

struct CheckResult {
  std::string name;                    // The run's.
  std::string against;                 // The budget's file, or else the baseline's.
  std::vector<std::string> obstacles;  // Why no verdict can be given.
  std::vector<Comparison> comparisons;
  std::vector<Violation> violations;
  std::vector<Violation> excused;
  std::vector<Suppression> unused_suppressions;

  // kUnusableInput if there is an obstacle, else kGateFailed if there is a violation.
  ExitCode Status() const;
};

// Without a budget file, pass a default Budget. With a baseline, only hazards that it lacks count.
CheckResult Check(const Summary& run, const Budget& budget,
                  const std::optional<Baseline>& baseline);

}  // namespace traceanalyze
