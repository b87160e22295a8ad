// Scripts that complete commands, options and their choices, and otherwise file names.
#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace traceanalyze {

std::string BashCompletion(std::span<const Command> commands);
std::string ZshCompletion(std::span<const Command> commands);
std::string FishCompletion(std::span<const Command> commands);

}  // namespace traceanalyze
