#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "collector/stacks/unwind.h"

namespace traceanalyze::collector {

// Innermost first.
struct PythonStack {
  struct Frame {
    uintptr_t code;
    uint64_t fingerprint;  // Tells the code from any that had its address before.
    int64_t instruction;   // In bytes. Negative before the first.
  };

  // As CallRecord and HostSampleRecord hold it. It stays the same throughout a call from Python,
  // whichever thread looks.
  uint64_t RecordedInstruction() const {
    return depth == 0 ? 0 : std::max<int64_t>(frames[0].instruction, 0) + 1;
  }

  size_t depth = 0;
  std::array<Frame, kMaxStackDepth> frames;
  uint64_t hash = 0;  // Equal for equal stacks that were walked in the same way.

  // Fingerprints that need no look at their code's contents. They are kept from walk to walk.
  static constexpr size_t kLastingCodes = 251;
  std::array<uint64_t, kLastingCodes> lasting_codes = {};
};

struct PythonLine {
  std::string function;
  std::string file;
  uint32_t line = 0;

  bool operator==(const PythonLine&) const = default;
};

}  // namespace traceanalyze::collector
