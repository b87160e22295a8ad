// Runs programs as a user would, for end-to-end tests.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace traceanalyze::testing {

std::filesystem::path SourceRoot();
std::filesystem::path BuildRoot();

struct Outcome {
  int status = 0;  // As a shell gives it: 128 plus the number of a fatal signal.
  std::string out;
  std::string err;
};

// Runs a command found on the PATH, with no input. Start it with "env" to set variables.
Outcome RunProgram(const std::vector<std::string>& command);

bool IsOnPath(const std::string& program);

// Runs the built traceanalyze. The test's target must depend on it.
Outcome RunTraceanalyze(std::vector<std::string> arguments);

}  // namespace traceanalyze::testing
