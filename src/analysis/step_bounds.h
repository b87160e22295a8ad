#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/issued_work.h"

namespace traceanalyze {

// Steps as positions in the issued work, and as the host's moments: each starts a step, and the
// last ends one.
struct StepBounds {
  std::optional<std::string> range;
  std::vector<size_t> positions;
  std::vector<Nanos> moments;
};

// From PyTorch's step markers, or else the most frequent range that holds the work.
std::optional<StepBounds> BoundsFromRanges(const Trace& trace, const Scope& scope,
                                           const IssuedWork& work);

// From the repeating sequence of operations.
std::optional<StepBounds> BoundsFromRepetition(const IssuedWork& work, Interval window);

}  // namespace traceanalyze
