// What the commands that run a program share.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "launcher/folder_claim.h"
#include "launcher/launch.h"

namespace traceanalyze {

// Records the program or built-in workload that the options name.
class Recorder {
 public:
  // Adds the PROGRAM argument too. The options point into this object.
  void AddOptions(Command& command);

  // Call once the options are parsed, before writing anything: throws Error for wrong usage.
  void Prepare();

  bool runs_workload() const { return workload_.has_value(); }
  std::string name() const {
    return workload_.value_or(std::filesystem::path(command_.front()).filename());
  }
  bool replaces() const { return force_; }

  // Runs it, and replaces the folder's recording, or says on standard error that it left none.
  // Throws Error if it cannot start.
  LaunchResult Record(FolderClaim& folder, ChildOutput output) const;

 private:
  void PrepareWorkload();

  std::vector<std::string> command_;
  std::optional<std::string> workload_;
  bool fixed_ = false;
  std::optional<std::string> size_;
  std::optional<std::string> chunks_;
  std::optional<std::string> streams_;

  bool force_ = false;
  bool no_stacks_ = false;
  bool no_host_ = false;
  bool no_meter_ = false;
  std::optional<std::string> delay_;
  std::optional<std::string> duration_;
  std::optional<std::string> max_size_;
  std::optional<std::string> keep_;
  CaptureOptions capture_;
};

// The value of --keep. Throws Error.
std::optional<uint64_t> KeptBytesOption(const std::optional<std::string>& value);

// The status to exit with: the program's, unless it succeeded and the collector did not.
int ExitAfter(const LaunchResult& result);

}  // namespace traceanalyze
