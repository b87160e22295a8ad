#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "format/chunks.h"
#include "support/scratch_folder.h"
#include "symbols/recorded_stacks.h"

namespace traceanalyze::testing {

// The stacks in a process's file, as a reader sees them.
class ResolvedStacks {
 public:
  explicit ResolvedStacks(std::string_view file)
      : stacks_(ResolveStacks(ScratchFolder().path() / "process", format::ScanFile(file))) {}

  size_t nodes() const { return stacks_.nodes.size(); }

  // Innermost first.
  std::vector<Symbol> operator[](uint64_t stack) const {
    std::vector<Symbol> symbols;
    for (; stack != 0; stack = stacks_.nodes.at(stack - 1).caller) {
      const InlineChain& chain = stacks_.frames.at(stacks_.nodes.at(stack - 1).frame).symbols;
      symbols.insert(symbols.end(), chain.begin(), chain.end());
    }
    return symbols;
  }

 private:
  RecordedStacks stacks_;
};

}  // namespace traceanalyze::testing
