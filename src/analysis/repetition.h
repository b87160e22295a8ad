#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace traceanalyze {

// Finds the loop that makes up most of a sequence, allowing for iterations that differ a little.
// Returns where each iteration starts and then where the last ends, or nothing if no loop of three
// or more iterations covers half of it. Symbols are small numbers.
std::vector<size_t> FindIterations(std::span<const uint32_t> symbols);

}  // namespace traceanalyze
