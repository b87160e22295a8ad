#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace traceanalyze {

// The statuses that scripts depend on. 125 to 127 follow env(1), for commands that run a program.
enum class ExitCode {
  kOk = 0,
  kGateFailed = 1,
  kUsage = 2,
  kUnusableInput = 3,
  kLauncherFailed = 125,
  kProgramNotRunnable = 126,
  kProgramNotFound = 127,
};

// A failure that the user can act on. what() names the cause and next_step() says what to do.
// Both may quote the user's text as it is: whoever prints them escapes it.
class Error : public std::runtime_error {
 public:
  Error(ExitCode code, const std::string& cause, std::string next_step)
      : std::runtime_error(cause), code_(code), next_step_(std::move(next_step)) {}

  ExitCode code() const { return code_; }
  const std::string& next_step() const { return next_step_; }

 private:
  ExitCode code_;
  std::string next_step_;
};

}  // namespace traceanalyze
