// The companion program that holds the workloads and the link measurements: the only code besides
// the collector that needs CUDA.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/error.h"

namespace traceanalyze {

// Throws Error with the code `failure` if this installation lacks the program.
std::filesystem::path WorkloadProgram(ExitCode failure);

// Runs it with one option and returns what it prints, or nothing if it failed and has said why on
// standard error. Throws Error if it could not.
std::optional<std::string> AskWorkloadProgram(std::string option);

}  // namespace traceanalyze
