#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace traceanalyze {

// A function, and a line in it. Whatever is not known is empty or zero.
struct Symbol {
  std::string function;
  std::string file;
  uint32_t line = 0;

  bool operator==(const Symbol&) const = default;
};

// What one address stands for: the innermost inlined function first, and the real one last.
using InlineChain = std::vector<Symbol>;

}  // namespace traceanalyze
