// The JSON report, which schemas/report.schema.json describes.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <ostream>

#include "report/report.h"

namespace traceanalyze {

using Json = nlohmann::ordered_json;

// Depends on nothing but the report, so the same input gives the same bytes.
Json ReportJson(const Report& report);
void WriteJson(const Report& report, std::ostream& out);

// Indents, but keeps a list of numbers on one line. Bytes that are not UTF-8 become U+FFFD.
void PrintJson(const Json& json, std::ostream& out);

// On one line, with the same replacement.
std::string CompactJson(const Json& json);

}  // namespace traceanalyze
