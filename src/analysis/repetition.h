#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/time.h"

namespace traceanalyze {

// Finds the loop that makes up most of a sequence, allowing for iterations that differ a little.
// Returns where each iteration starts and then where the last ends, or nothing if no loop of three
// or more iterations covers half of it. Symbols are small numbers, and `time_of` gives a position's
// moment.
std::vector<size_t> FindIterations(std::span<const uint32_t> symbols,
                                   absl::FunctionRef<Nanos(size_t)> time_of);

}  // namespace traceanalyze
