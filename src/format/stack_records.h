// Call stacks. All are definitions, each written once and before any record that refers to it.
// Each kind is numbered from 1.
#pragma once

#include <cstdint>

#include "format/records.h"

namespace traceanalyze::format {

// An executable or shared library. The text is its build id, if it has one.
struct ModuleRecord {
  static constexpr RecordType kType = RecordType::kModule;
  uint64_t id = 0;
  uint64_t path = 0;  // A string.
  // These tell one build from another where there is no build id.
  uint64_t file_bytes = 0;
  uint64_t modified_seconds = 0;
};

// A native frame has a module and an offset, unless it is in generated code. A Python frame has
// the rest.
struct FrameRecord {
  static constexpr RecordType kType = RecordType::kFrame;
  uint64_t id = 0;
  uint64_t offset = 0;  // An address inside the call instruction, as the module's file has it.
  uint64_t module = 0;
  uint64_t line = 0;
  uint64_t function = 0;  // A string.
  uint64_t file = 0;      // A string.
  uint64_t is_python = 0;
};

// A call's `stack` is its innermost node.
struct StackNodeRecord {
  static constexpr RecordType kType = RecordType::kStackNode;
  uint64_t id = 0;
  uint64_t frame = 0;
  uint64_t caller = 0;  // A node with a lower id, or zero.
};

// No later node refers to a frame or node from before this. Events soon stop doing so too, so a
// ring repeats only those since the last record of this type but one.
struct FreshStacksRecord {
  static constexpr RecordType kType = RecordType::kFreshStacks;
};

// What a native frame resolved to. These and their strings make up the symbol file beside a
// process's own. A frame with inlined calls has several in a row, the innermost first.
struct SymbolRecord {
  static constexpr RecordType kType = RecordType::kSymbol;
  uint64_t frame = 0;
  uint64_t line = 0;
  uint64_t function = 0;  // A string, demangled.
  uint64_t file = 0;      // A string.
};

}  // namespace traceanalyze::format
