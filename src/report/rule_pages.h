// The page of each rule and hazard, built in from docs/rules.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace traceanalyze {

std::vector<std::string> RuleNames();  // Sorted.

// In Markdown.
std::optional<std::string_view> RulePage(std::string_view rule);

}  // namespace traceanalyze
