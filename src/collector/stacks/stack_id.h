#pragma once

#include <cstdint>

namespace traceanalyze::collector {

// Names a stack of this process by its innermost node.
using StackId = uint32_t;
inline constexpr StackId kNoStack = 0;

// Folds one more word into a hash that stands in for a whole stack.
inline uint64_t MixWord(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 32);
}

}  // namespace traceanalyze::collector
