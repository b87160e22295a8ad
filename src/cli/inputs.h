#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/command.h"
#include "trace/trace.h"

namespace traceanalyze {

// How a command reads traces: whole or a slice, with progress on a terminal.
class Inputs {
 public:
  // Adds --from and --to, which point into this object.
  void AddOptions(std::vector<Option>& options);

  Trace Read(std::span<const std::filesystem::path> paths) const;  // Throws Error.

 private:
  std::optional<std::string> from_;
  std::optional<std::string> to_;
};

}  // namespace traceanalyze
