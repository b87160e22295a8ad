#include "compare/check.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compare/check_output.h"
#include "compare/runs.h"
#include "support/program.h"
#include "support/sample_hazard.h"

namespace traceanalyze::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

CheckResult CheckBudget(const Summary& run, const std::string& budget) {
  return Check(run, BudgetOf(budget), std::nullopt);
}

CheckResult CheckBaseline(const Summary& run, const Summary& old,
                          std::optional<double> timing = {}) {
  return Check(run, {}, Baseline{old, 0.01, timing});
}

std::vector<std::string> Violated(const CheckResult& result) {
  EXPECT_THAT(result.obstacles, IsEmpty());
  std::vector<std::string> ids;
  for (const Violation& violation : result.violations) ids.push_back(violation.id);
  return ids;
}

TEST(Check, HoldsEachKindOfLimitAtItsEdge) {
  const Summary run = SummaryOf({.pageable = true});
  EXPECT_THAT(Violated(CheckBudget(run, R"({
      "max": {"h2d_bytes_per_step": "8 MiB", "h2d_copies": 12, "warnings": 1},
      "min": {"copy_hidden_percent": 5}, "findings": {"host-sync": 0},
      "findings_per_step": {"pageable-copy": 1}})")),
              IsEmpty());
  const CheckResult over = CheckBudget(run, R"({
      "max": {"h2d_bytes_per_step": 8388607, "h2d_copies": 11, "warnings": 0},
      "min": {"copy_hidden_percent": 90}, "findings_per_step": {"pageable-copy": 0.9}})");
  EXPECT_THAT(Violated(over), ElementsAre("h2d_bytes_per_step", "h2d_copies", "copy_hidden_percent",
                                          "pageable-copy", "pageable-copy"));
  EXPECT_EQ(over.violations[0].message, "8388608, where the budget allows at most 8388607");
}

TEST(Check, SuppressesOnlyTheSitesThatMatch) {
  const Summary run = SummaryOf({.pageable = true, .file = "src/train.py"});
  const auto with = [&](const std::string& pattern) {
    return CheckBudget(run, R"({"max": {"warnings": 0}, "findings": {"pageable-copy": 0},
        "suppress": [{"rule": "pageable-copy", "reason": "a vendor's code")" +
                                pattern + "}]}");
  };
  const std::string fingerprint = run.findings.at(0).sites.at(0).fingerprint;
  for (const std::string& pattern :
       std::vector<std::string>{"", R"(,"file":"train.py")", R"(,"function":"train")",
                                R"(,"fingerprint":")" + fingerprint + '"'}) {
    const CheckResult result = with(pattern);
    EXPECT_THAT(Violated(result), IsEmpty()) << pattern;
    EXPECT_THAT(TextOf(DescribeCheck(result)), HasSubstr("Suppressed pageable-copy"));
  }
  for (const char* pattern : {R"(,"file":"rain.py")", R"(,"file":"train.py","function":"test")"}) {
    const CheckResult result = with(pattern);
    EXPECT_EQ(result.Status(), ExitCode::kGateFailed) << pattern;
    EXPECT_EQ(result.unused_suppressions.size(), 1);
  }
}

TEST(Check, FailsOnRacesButOnPossibleOnesOnlyIfAsked) {
  const Summary racy = SummaryOf({}, {SampleHazard(HazardConfidence::kUnordered)});
  const Summary perhaps = SummaryOf({}, {SampleHazard(HazardConfidence::kPossible)});
  EXPECT_THAT(Violated(CheckBudget(racy, "{}")), ElementsAre("unordered-access"));
  EXPECT_THAT(Violated(CheckBudget(perhaps, "{}")), IsEmpty());
  EXPECT_THAT(Violated(CheckBudget(perhaps, R"({"max": {"possible_hazards": 0}})")),
              Not(IsEmpty()));
  EXPECT_THAT(Violated(CheckBudget(racy, R"({"suppress": [{"rule": "unordered-access",
      "function": "reload", "reason": "they touch different halves"}]})")),
              IsEmpty());

  EXPECT_THAT(
      Violated(CheckBaseline(SummaryOf({}, {SampleHazard(HazardConfidence::kObserved)}), racy)),
      IsEmpty());
  EXPECT_THAT(Violated(CheckBaseline(
                  SummaryOf({}, {SampleHazard(HazardConfidence::kObserved, "evict")}), racy)),
              ElementsAre("unordered-access"));
}

TEST(Check, GivesTenRunsOfOneProgramOneVerdict) {
  std::vector<Summary> runs;
  runs.reserve(10);
  for (int run = 0; run < 10; ++run) {
    runs.push_back(SummaryOf({.steps = 12 + run,
                              .pageable = true,
                              .synchronizes = true,
                              .seed = run + 1U,
                              .line = 40 + run,
                              .stream = 13 + run,
                              .file = std::to_string(run) + "/train.py"}));
  }
  for (const Summary& run : runs) {
    for (const Summary& old : runs) EXPECT_THAT(Violated(CheckBaseline(run, old)), IsEmpty());
  }
}

TEST(Check, IgnoresAFindingThatCrossesTheThreshold) {
  const Summary warned = SummaryOf({.pageable = true});
  Summary noted = warned;
  noted.findings.at(0).is_warning = false;
  EXPECT_THAT(Violated(CheckBaseline(warned, noted)), IsEmpty());
}

TEST(Check, FindsWhatIsWorseThanTheBaseline) {
  const Summary healthy = SummaryOf({});
  const Summary pageable = SummaryOf({.pageable = true});
  EXPECT_THAT(Violated(CheckBaseline(healthy, pageable)), IsEmpty());
  EXPECT_THAT(Violated(CheckBaseline(pageable, healthy)),
              ElementsAre("pageable_copies_per_step", "pageable_bytes_per_step", "pageable-copy"));
  EXPECT_THAT(Violated(CheckBaseline(SummaryOf({.synchronizes = true}), healthy)),
              ElementsAre("host-sync"));
  EXPECT_THAT(Violated(CheckBaseline(SummaryOf({.steps = 6, .batch_bytes = 9 << 20}), healthy)),
              ElementsAre("h2d_bytes_per_step"));
  EXPECT_THAT(Violated(CheckBaseline(SummaryOf({.pageable = true, .file = "other.py"}), pageable)),
              ElementsAre("pageable-copy"));
}

TEST(Check, FindsCopiesAddedOutsideTheSteps) {
  Summary more = SummaryOf({});
  more.values.at("d2h_copies") += 1;
  EXPECT_THAT(Violated(CheckBaseline(more, SummaryOf({.steps = 20}))), ElementsAre("d2h_copies"));
  more.values.at("h2d_copies") += 1;
  EXPECT_THAT(Violated(CheckBaseline(more, SummaryOf({}))),
              ElementsAre("h2d_copies", "d2h_copies"));
}

TEST(Check, GatesTimeOnlyIfAsked) {
  const Summary slow = SummaryOf({.pinned_bytes_per_second = 10e9});
  EXPECT_THAT(Violated(CheckBaseline(slow, SummaryOf({}))), IsEmpty());
  EXPECT_THAT(Violated(CheckBaseline(slow, SummaryOf({}), 0.1)), ElementsAre("step_median_ns"));
}

TEST(Check, ExitsDifferentlyForARegressionAndForATraceThatProvesNothing) {
  const ScratchFolder folder;
  const std::string good = folder.Write("good.json", SampleRun().Trace());
  const std::string bad = folder.Write("bad.json", SampleRun{.pageable = true}.Trace());
  const std::string empty = folder.Write("empty.json", SampleRun{.steps = 0}.Trace());
  const std::string single = folder.Write("single.json", SampleRun{.steps = 1}.Trace());
  const std::string cut = folder.Write("cut.json", ReadFile(good).substr(0, 9000));
  const std::string budget = folder.Write("b.json", R"({"max": {"pageable_copies_per_step": 0}})");
  for (const auto& [run, status] :
       {std::pair{good, 0}, {bad, 1}, {empty, 3}, {cut, 3}, {single, 3}}) {
    EXPECT_EQ(RunTraceanalyze({"check", run, "--budget", budget}).status, status) << run;
  }
  EXPECT_EQ(RunTraceanalyze({"check", good, "--baseline", cut}).status, 3);
  EXPECT_EQ(RunTraceanalyze({"check", good}).status, 2);
  EXPECT_EQ(RunTraceanalyze({"check", good, "--budget", budget, "--timing", "5"}).status, 2);
}

TEST(Check, WritesSarifWithARelativeFileAndAFingerprint) {
  const Summary run = SummaryOf({.pageable = true, .file = "/repo/my code/train.py"});
  std::ostringstream out;
  WriteSarif(CheckBudget(run, R"({"findings": {"pageable-copy": 0}})"), "/repo", out);
  const Json log = Json::parse(out.str());
  EXPECT_EQ(log["version"], "2.1.0");
  const Json& result = log["runs"][0]["results"][0];
  EXPECT_EQ(result["ruleId"], log["runs"][0]["tool"]["driver"]["rules"][0]["id"]);
  EXPECT_EQ(result["locations"][0]["physicalLocation"],
            Json::parse(
                R"({"artifactLocation":{"uri":"my%20code/train.py"},"region":{"startLine":41}})"));
  EXPECT_EQ(result["partialFingerprints"]["traceanalyzeSite/v1"],
            run.findings[0].sites[0].fingerprint);
}

TEST(Check, KeepsAHostileNameAsText) {
  Summary run = SummaryOf({.pageable = true});
  run.name = run.findings.at(0).sites.at(0).where.call = kHostileName;
  const CheckResult result = CheckBudget(run, R"({"max": {"warnings": 0}})");
  std::ostringstream markdown;
  std::ostringstream sarif;
  DescribeCheck(result).WriteMarkdown(markdown);
  WriteSarif(result, "/", sarif);
  EXPECT_THAT(TextOf(DescribeCheck(result)), Not(HasSubstr("\x1b")));
  EXPECT_THAT(markdown.str(), HasSubstr(R"(=1+1\</script\>\<img src=x)"));
  EXPECT_THAT(markdown.str(), HasSubstr(R"(,\\n\\x1b\[2J\|\*\[a\](b)@&#8203;all)"));
  EXPECT_THAT(
      Json::parse(sarif.str())["runs"][0]["results"][0]["message"]["text"].get<std::string>(),
      HasSubstr(R"(\[a\](b)@all{{{{script}}}})"));
}

}  // namespace
}  // namespace traceanalyze::testing
