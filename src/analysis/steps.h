#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/scope.h"
#include "trace/trace.h"

namespace traceanalyze {

// A program's main loop, in its steady state: leading steps that are slow or unlike the rest are
// start-up, and are left out.
struct Steps {
  std::optional<std::string> range;  // The repeated range's name; none if found by repetition.
  // Consecutive. Each ends with its last GPU operation, however far ahead the host was.
  std::vector<Interval> times;
  std::vector<CallIndex> first_calls;  // That issue work, of each step that has any.

  // The steps, and what follows them too if that is real work, such as an evaluation.
  Interval steady;
  Interval issued;  // When the host issued that work.
};

// Finds steps from repeated ranges or else from the repeating sequence of operations, in the
// process that issues the most. A loop counts only if it holds most of that work.
std::optional<Steps> FindSteps(const Trace& trace, const Scope& scope);

}  // namespace traceanalyze
