#include <absl/strings/str_join.h>

#include <memory>
#include <optional>
#include <string>

#include "base/error.h"
#include "base/output.h"
#include "cli/commands.h"
#include "report/rule_pages.h"

namespace traceanalyze {
namespace {

// The page of `rule`, or without one the name of every rule.
std::string Explanation(const std::optional<std::string>& rule) {
  if (!rule) return absl::StrJoin(RuleNames(), "\n") + "\n";
  if (const auto page = RulePage(*rule)) return std::string(*page);
  throw Error(ExitCode::kUsage, "no rule is called \"" + *rule + "\"",
              "The rules are " + absl::StrJoin(RuleNames(), ", ") + ".");
}

}  // namespace

Command ExplainCommand() {
  const auto rule = std::make_shared<std::optional<std::string>>();
  return {"explain",
          "Print the page of a rule or hazard: what it means, and how to fix it",
          {{"RULE", "", "Such as pageable-copy; leave it out to list them", rule.get()}},
          [rule] {
            WriteStandardOutput([&](std::ostream& out) { out << Explanation(*rule); });
            return 0;
          }};
}

}  // namespace traceanalyze
