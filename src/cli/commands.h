// Each command is in the file of its name.
#pragma once

#include "cli/command.h"

namespace traceanalyze {

Command AnalyzeCommand();
Command CalibrateCommand();
Command ExplainCommand();
Command WorkloadsCommand();

}  // namespace traceanalyze
