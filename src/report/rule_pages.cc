#include "report/rule_pages.h"

#include <filesystem>

#include "base/embedded_file.h"

namespace traceanalyze {

std::vector<EmbeddedFile> RulePageFiles();

std::vector<std::string> RuleNames() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : RulePageFiles()) {
    names.push_back(std::filesystem::path(file.name).stem());
  }
  return names;
}

std::optional<std::string_view> RulePage(std::string_view rule) {
  for (const EmbeddedFile& file : RulePageFiles()) {
    if (file.name == std::string(rule) + ".md") return file.contents;
  }
  return std::nullopt;
}

}  // namespace traceanalyze
