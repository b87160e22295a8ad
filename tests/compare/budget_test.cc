#include "compare/budget.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compare/runs.h"
#include "support/program.h"

namespace traceanalyze::testing {
namespace {

TEST(Budget, TakesNumbersAndUnits) {
  const Budget budget = BudgetOf(R"({
    "max": {"h2d_bytes_per_step": "1.5 MiB", "step_p99_ns": "12ms", "pageable_copies": 0},
    "min": {"copy_hidden_percent": "50%", "h2d_bytes_per_second": "20 GB/s"}})");
  std::vector<double> values;
  for (const Limit& limit : budget.limits)
    values.push_back(limit.is_minimum ? -limit.value : limit.value);
  EXPECT_THAT(values, ::testing::ElementsAre(1.5 * (1 << 20), 12e6, 0, -50, -20e9));
}

TEST(Budget, ReadsAsEditorsAndShellsSaveIt) {
  const std::string plain = "// Agreed in review.\r\n{\"max\": {\"warnings\": 2}}\r\n";
  std::string utf16 = "\xff\xfe";
  for (const char letter : plain) utf16.append({letter, '\0'});
  for (const std::string& text : {plain, "\xef\xbb\xbf" + plain, utf16}) {
    EXPECT_EQ(BudgetOf(text).warnings, 2);
  }
}

TEST(Budget, NamesWhatIsWrong) {
  for (const auto& [text, complaint] : std::vector<std::pair<std::string, std::string>>{
           {R"({"max": {"h2d_byte": 1}})", "\"h2d_byte\" in \"max\"\nDid you mean \"h2d_bytes\"?"},
           {R"({"supress": []})", "Did you mean \"suppress\"?"},
           {R"({"min": {"warnings": 1}})", "unknown key \"warnings\""},
           {R"({"findings": {"pageable_copy": 0}})", "Did you mean \"pageable-copy\"?"},
           {R"({"max": {"kernels": 1, "kernels": 2}})", "\"kernels\" twice"},
           {R"({"max": {"kernels": -1}})", "\"kernels\" cannot be -1"},
           {R"({"max": {"kernels": "1,000"}})", "\"kernels\" cannot be"},
           {R"({"max": {"h2d_bytes": "3 ms"}})", "a size such as"},
           {R"({"min": {"copy_hidden_percent": 101}})", "from 0 to 100"},
           {R"({"suppress": [{"rule": "host-sync"}]})", "needs some text for \"reason\""},
           {R"({"suppress": [{"rule": "host-sync", "file": "", "reason": "r"}]})", "\"file\""},
           {R"({"suppress": [{"rule": "sync", "reason": "r"}]})", "unknown rule \"sync\""},
           {"{\n\"max\": {},\n}", "line 3"},
           {"[]", "is not an object"},
           {"", "is not valid JSON"},
           {std::string(100'000, '['), "nested too deeply"}}) {
    const std::string& budget = text;
    EXPECT_THAT(ComplaintOf(ExitCode::kUsage, [&] { BudgetOf(budget); }),
                ::testing::HasSubstr(complaint));
  }
}

TEST(Budget, HasEveryMetricInItsGuide) {
  const std::string guide = ReadFile(SourceRoot() / "docs/gating.md");
  for (const Metric& metric : Metrics()) {
    if (metric.key.ends_with("_per_step")) continue;
    EXPECT_THAT(guide, ::testing::HasSubstr("`" + metric.key + "`"));
  }
}

}  // namespace
}  // namespace traceanalyze::testing
