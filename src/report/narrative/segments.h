#pragma once

#include <string>
#include <vector>

#include "report/report.h"

namespace traceanalyze {

// How a report was added up from segments, and what it therefore lacks. None for any other.
std::vector<std::string> SegmentSentences(const Report& report);

// "--from", "2s", "--to", "9s"
std::vector<std::string> SliceOptions(Interval time);

}  // namespace traceanalyze
