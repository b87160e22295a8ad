#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace traceanalyze {

// traceanalyze(1), in roff.
std::string ManPage(std::span<const Command> commands);

}  // namespace traceanalyze
