#pragma once

#include <span>

#include "cli/command.h"

namespace traceanalyze {

// Runs the command that the arguments name, or prints help or the version. Returns the exit
// status. Throws Error on wrong usage.
int ParseAndRun(std::span<const Command> commands, int argc, const char* const* argv);

}  // namespace traceanalyze
