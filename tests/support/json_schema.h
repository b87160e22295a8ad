#pragma once

#include <string>

namespace traceanalyze::testing {

// Fails the test unless the JSON `text` is valid against schemas/NAME.schema.json, and that
// describes every key in it. Skips the test if the jsonschema program is missing.
void ExpectDescribedBySchema(const std::string& text, const std::string& name);

}  // namespace traceanalyze::testing
