// The companion program that holds the workloads and the link measurements: the only code besides
// the collector that needs CUDA.
#pragma once

#include <filesystem>
#include <string>

#include "base/error.h"

namespace traceanalyze {

// Throws Error with `failure` if this installation lacks the program.
std::filesystem::path WorkloadProgram(ExitCode failure);

// Runs it with one option and returns what it prints. Throws its complaint as an Error.
std::string AskWorkloadProgram(const std::string& option);

}  // namespace traceanalyze
