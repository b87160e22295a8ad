#pragma once

#include <vector>

#include "base/embedded_file.h"

namespace traceanalyze {

// The Markdown page of each rule and hazard, from docs/rules, in order of name: "host-sync.md".
std::vector<EmbeddedFile> RulePages();

}  // namespace traceanalyze
