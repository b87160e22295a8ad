#pragma once

#include <string>
#include <vector>

namespace traceanalyze::collector {

// Runs the traceanalyze that is installed beside the collector, or else the one on the PATH, and
// returns what it printed. Throws std::runtime_error with its message if it fails.
std::string RunAnalyzer(std::vector<std::string> arguments);

}  // namespace traceanalyze::collector
