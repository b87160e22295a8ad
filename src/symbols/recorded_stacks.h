#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "format/chunks.h"
#include "format/stack_records.h"
#include "symbols/symbol.h"
#include "symbols/symbolizer.h"

namespace traceanalyze {

struct RecordedFrame {
  uint64_t module = 0;
  uint64_t offset = 0;
  bool is_python = false;
  InlineChain symbols;  // Empty until resolved.
};

// The call stacks of one process's file, keyed by the file's own numbers.
struct RecordedStacks {
  std::map<uint64_t, ModuleIdentity> modules;
  std::map<uint64_t, RecordedFrame> frames;
  std::vector<format::StackNodeRecord> nodes;  // In the order written.
  std::vector<std::string> missing_modules;    // Those that this machine could not resolve.
};

// Reads the stacks of `file`, whose chunks are `contents`, with the symbols stored beside it.
// Frames that those lack are resolved now, and stored if the folder can be written.
RecordedStacks ResolveStacks(const std::filesystem::path& file,
                             const format::FileContents& contents);

}  // namespace traceanalyze
