// Each command is in the file of its name.
#pragma once

#include <vector>

#include "cli/command.h"

namespace traceanalyze {

Command AnalyzeCommand();
Command CalibrateCommand();
Command ExplainCommand();
Command GenerateCommand(const std::vector<Command>& commands);  // Describes them when it runs.
Command WorkloadsCommand();

}  // namespace traceanalyze
