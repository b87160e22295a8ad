#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/command.h"
#include "trace/trace.h"

namespace traceanalyze {

// How a command reads traces: whole or a slice, with their calibrations, and with progress on a
// terminal.
class Inputs {
 public:
  // Adds --from, --to and --calibration, which point into this object.
  void AddOptions(std::vector<Option>& options);

  Trace Read(std::span<const std::filesystem::path> paths) const;  // Throws Error.

  // The same for a folder, as if it held nothing but these files.
  Trace ReadOnly(const std::filesystem::path& folder,
                 std::span<const std::filesystem::path> files) const;

 private:
  Trace Read(std::span<const std::filesystem::path> paths,
             std::span<const std::filesystem::path> listing) const;

  std::optional<std::string> from_;
  std::optional<std::string> to_;
  std::optional<std::string> calibration_;
};

}  // namespace traceanalyze
