#pragma once

#include <cstdint>

#include "trace/index.h"
#include "trace/string_pool.h"

namespace traceanalyze {

// A place in a program. Without debug information, `file` is empty and `line` zero.
struct Frame {
  StringId function = 0;
  StringId file = 0;
  StringId module = 0;
  uint32_t line = 0;
  uint64_t offset = 0;  // Into the module.
  bool is_python = false;
};

// Stacks share their outer frames: each is a path through these nodes from a leaf to a root.
struct StackNode {
  Index frame = 0;  // Into Trace::frames.
  StackIndex caller = kNone;
};

}  // namespace traceanalyze
