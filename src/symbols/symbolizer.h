// Addresses to functions and lines, from local files only.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "symbols/symbol.h"

namespace traceanalyze {

// One build of an executable or shared library.
struct ModuleIdentity {
  std::string path;
  std::string build_id;  // Raw bytes. Where it is empty, the next two must match.
  uint64_t file_bytes = 0;
  uint64_t modified_seconds = 0;
};

// Returns a chain of at least one symbol for each of the sorted `offsets`, or nothing if this
// machine does not have that build. Separate debug files are found as GDB finds them: by build id
// under `debug_root`, and by debug link beside the module, in .debug and under `debug_root`.
std::optional<std::vector<InlineChain>> Symbolize(
    const ModuleIdentity& module, std::span<const uint64_t> offsets,
    const std::filesystem::path& debug_root = "/usr/lib/debug");

}  // namespace traceanalyze
