#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "report/narrative/narrative.h"
#include "report/narrative/source_lines.h"
#include "report/report.h"

namespace traceanalyze {

// What the HTML report's timeline draws, as html/data.js reads it: a line of JSON and then columns
// of zigzag varints, deflated and in base64. Where that would pass `most_bytes`, times are rounded,
// and then the timeline is ended early; the JSON's "caveat" says so. Of a segmented report, it
// draws the close-up.
std::string PackTimeline(const Report& report, std::span<const Story> stories, SourceLines& sources,
                         size_t most_bytes = 19'000'000);

}  // namespace traceanalyze
