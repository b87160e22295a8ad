#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "report/analyzed.h"

namespace traceanalyze::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Analyze : public ::testing::Test {
 protected:
  Outcome Run(std::vector<std::string> options) const {
    options.insert(options.begin(), {"analyze", trace_});
    return RunTraceanalyze(options);
  }
  std::string In(const std::string& name) const { return folder_.path() / name; }

  ScratchFolder folder_;
  std::string trace_ = folder_.Write("trace.json", SampleRun{.pageable = true}.Trace());
};

TEST_F(Analyze, WritesEachFileInItsExtensionsFormatAndPrintsText) {
  const Outcome outcome = Run({"-o", In("r.json"), "-o", In("r.perfetto.json"), "-o", In("R.CSV")});
  EXPECT_THAT(outcome.out, HasSubstr("Serialized."));
  EXPECT_THAT(ReadFile(In("r.json")), HasSubstr("\"schema_version\""));
  EXPECT_THAT(ReadFile(In("r.perfetto.json")), HasSubstr("\"traceEvents\""));
  EXPECT_THAT(ReadFile(In("R.CSV")), StartsWith("op,kind,"));
}

TEST_F(Analyze, GivesTheNamedFormatToAFileThatLeavesItOpen) {
  EXPECT_EQ(Run({"--format", "perfetto", "-o", In("t.json")}).out, "");
  EXPECT_THAT(ReadFile(In("t.json")), HasSubstr("\"traceEvents\""));
  EXPECT_THAT(Run({"--format", "json", "-o", In("r.html")}).out, HasSubstr("\"schema_version\""));
  EXPECT_THAT(ReadFile(In("r.html")), StartsWith("<!DOCTYPE html>"));
}

TEST_F(Analyze, RefusesWrongUsage) {
  const std::string before = ReadFile(trace_);
  for (const std::vector<std::string>& options :
       std::vector<std::vector<std::string>>{{"-o", In("report.pdf")},
                                             {"-o", In("./trace.json")},
                                             {"--format", "xml"},
                                             {"--warn-at", "101"},
                                             {"--warn-at", "nan"},
                                             {"--label", "job"},
                                             {"--label", "9=a"},
                                             {"--label", "rule=a"},
                                             {"--label", "a=1", "--label", "a=2"}}) {
    EXPECT_EQ(Run(options).status, 2) << options[1];
  }
  EXPECT_EQ(ReadFile(trace_), before);
}

TEST_F(Analyze, FailsWhenAWriteFails) {
  const Outcome missing = Run({"-o", In("missing/r.json")});
  EXPECT_EQ(missing.status, 3);
  EXPECT_THAT(missing.err, HasSubstr("missing/r.json: No such file or directory"));

  const Outcome full = RunProgram(
      {"sh", "-c", R"("$0" analyze "$1" >/dev/full)", BuildRoot() / "bin/traceanalyze", trace_});
  EXPECT_EQ(full.status, 3);
  EXPECT_THAT(full.err, HasSubstr("No space left"));
}

TEST_F(Analyze, TakesAThresholdForWarnings) {
  EXPECT_THAT(Run({}).out, HasSubstr("warning[pageable-copy]"));
  EXPECT_THAT(Run({"--warn-at", "99"}).out, HasSubstr("note[pageable-copy]"));
}

TEST_F(Analyze, EscapesWhatAnErrorQuotes) {
  folder_.Write("trace.json", HostileRun().Trace());
  const Outcome outcome = Run({"--range", "\x1b[31m"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("\\n\\x1b[2J"));
  EXPECT_THAT(outcome.err, Not(HasSubstr("\x1b")));
}

TEST(Explain, PrintsEveryRulesPage) {
  for (const auto& page : std::filesystem::directory_iterator(SourceRoot() / "docs/rules")) {
    if (page.path().stem() == "README") continue;
    EXPECT_EQ(RunTraceanalyze({"explain", page.path().stem()}).out, ReadFile(page.path()));
  }
  EXPECT_THAT(RunTraceanalyze({"explain"}).out, HasSubstr("\npageable-copy\n"));
  const Outcome unknown = RunTraceanalyze({"explain", "pagable-copy"});
  EXPECT_EQ(unknown.status, 2);
  EXPECT_THAT(unknown.err, HasSubstr("pageable-copy"));
}

}  // namespace
}  // namespace traceanalyze::testing
