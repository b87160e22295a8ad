#include "report/text/text.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <sstream>

#include "base/text.h"
#include "readers/read_trace.h"
#include "report/analyzed.h"
#include "report/narrative/narrative.h"
#include "report/narrative/phrases.h"
#include "support/sample_hazard.h"

namespace traceanalyze::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

void ExpectFitsATerminal(const std::string& text) {
  for (const auto piece : absl::StrSplit(text, '\n')) {
    const std::string line(piece);
    EXPECT_LE(Columns(line), 100) << line;
    EXPECT_EQ(Printable(line), line);
  }
}

TEST(TextReport, SaysThatAFixAlsoShortensAWarmUp) {
  const std::string text =
      RunTraceanalyze({"analyze", SourceRoot() / "tests/fixtures/workloads/blocking-copy.faulty"})
          .out;
  EXPECT_THAT(absl::StrReplaceAll(text, {{"\n", " "}}),
              ContainsRegex("blocking-copy would save about 2.4. ms more in \"warm-up\""));
}

TEST(TextReport, GivesAPatchOnlyOnce) {
  const std::string text =
      RunTraceanalyze({"analyze", "--verbose", SourceRoot() / "tests/fixtures/tutorial/before"})
          .out;
  EXPECT_THAT(
      text,
      ContainsRegex("pin_memory=True.*blocking-copy.*one[[:space:]]+for[[:space:]]+pageable-copy"));
  EXPECT_THAT(text, Not(ContainsRegex("num_workers=4.*num_workers=4")));
}

TEST(TextReport, GivesTheVerdictAndThenTheLine) {
  const std::string text = Analyzed(SampleRun{.pageable = true}.Trace());
  EXPECT_THAT(text,
              ContainsRegex("^Sample GPU, [0-9.]+ ms from first to last GPU operation: 12 steps\n\n"
                            "Serialized. Fixing pageable-copy would take "));
  EXPECT_THAT(text, ContainsRegex("upload +8[0-9]% +[0-9]+ +[0-9]+ MiB +6 GB/s"));
  EXPECT_THAT(text, ContainsRegex("train.py:41  cudaMemcpyAsync upload, [0-9]+ x 8 MiB, blocked"));
  EXPECT_THAT(text, HasSubstr("More: traceanalyze explain pageable-copy"));
  ExpectFitsATerminal(text);
}

TEST(TextReport, LeavesAHealthyProgramAlone) {
  const std::string text = Analyzed(SampleRun().Trace());
  EXPECT_THAT(text, HasSubstr("Compute-bound, nothing to fix"));
  EXPECT_THAT(text, Not(HasSubstr("warning")));
}

TEST(TextReport, DoesNotBlameTheHostForTheRecordersTime) {
  const auto recording = SourceRoot() / "tests/fixtures/workloads/async-pageable.fixed-deep";
  EXPECT_THAT(RunTraceanalyze({"analyze", "--range", "timed", recording}).out,
              HasSubstr("cannot tell what the limit is: recording it took 97%"));
}

TEST(TextReport, SaysWhatAnIdleGpuWaitsFor) {
  SampleRun run = {.host_microseconds = 5000, .seed = 1};
  EXPECT_THAT(Analyzed(run.Trace()),
              ContainsRegex("Host-bound, nothing.*reach.*cudaMemcpyAsync.*train.py:41"));
  run.range = "enumerate(DataLoader)#_Iter.__next__";
  EXPECT_THAT(Analyzed(run.Trace()), HasSubstr("waits for its batches from PyTorch's"));
}

TEST(TextReport, SaysWhatOverlapWouldGiveWhereNoRuleApplies) {
  const std::string text = Analyzed(SampleRun{.steps = 1, .batch_bytes = 12 << 20}.Trace());
  EXPECT_THAT(text, ContainsRegex("no fault found.*take.turns.*would take.600.µs"));
}

TEST(TextReport, GivesTheSameVerdictAsJsonAndPrometheus) {
  const std::string trace = SampleRun{.host_microseconds = 5000}.Trace();
  EXPECT_THAT(Analyzed(trace, {"--assume", "paced"}), HasSubstr("Paced from outside"));
  EXPECT_THAT(Analyzed(trace, {"--assume", "paced", "--format", "json"}),
              ContainsRegex(R"("kind": "paced".*"bound_by": "host")"));
  EXPECT_THAT(Analyzed(trace, {"--assume", "paced", "--format", "prometheus"}),
              HasSubstr(R"({verdict_kind="paced"} 1)"));

  // Without its calls, nothing says why the GPU was idle.
  const std::string blind = absl::StrReplaceAll(trace, {{"cuda_runtime", "other"}});
  EXPECT_THAT(Analyzed(blind), HasSubstr("cannot tell what the limit is"));
  EXPECT_THAT(Analyzed(blind, {"--format", "json"}),
              ContainsRegex(R"("kind": "unknown".*"bound_by": "unknown")"));
  EXPECT_THAT(Analyzed(blind, {"--format", "prometheus"}), HasSubstr(R"({bound_by="unknown"} 1)"));
}

TEST(TextReport, DrawsTheMedianOfManySteps) {
  EXPECT_THAT(Analyzed(SampleRun{.steps = 40}.Trace()), HasSubstr("the median step, 602 µs"));
}

TEST(TextReport, SaysWhenATraceIsEmptyOrCutOff) {
  EXPECT_THAT(Analyzed(SampleRun{.steps = 0}.Trace()), HasSubstr("Nothing to analyze"));
  const std::string trace = SampleRun().Trace();
  EXPECT_THAT(Analyzed(trace.substr(0, trace.size() / 2)), HasSubstr("Incomplete: "));
}

TEST(TextReport, KeepsHostileAndLongNamesAsText) {
  SampleRun run = HostileRun();
  run.range += std::string(300, 'x');
  const std::string text =
      Analyzed(run.Trace(), {"--verbose", "--range", run.range}, "\x1b[2J\n.json");
  EXPECT_THAT(text, HasSubstr("\\x1b[2J\\n.json"));
  ExpectFitsATerminal(text);
}

TEST(TextReport, QuotesASourceFileAndNoOtherKind) {
  const ScratchFolder folder;
  const auto report_on = [&](const std::string& name) {
    const std::string file = folder.Write(name, "first\r\n\tbatch.to(device)\r\n");
    return Analyzed(SampleRun{.pageable = true, .line = 2, .file = file}.Trace());
  };
  EXPECT_THAT(report_on("train.py"), HasSubstr("\n    | batch.to(device)\n"));
  EXPECT_THAT(report_on("notes.txt"), Not(HasSubstr("batch.to")));
}

TEST(TextReport, PutsHazardsBeforeFindingsAndTakesColour) {
  const ScratchFolder folder;
  const Trace trace = ReadTrace({{folder.Write("t.json", SampleRun{.pageable = true}.Trace())}});
  Report report = MakeReport(trace, std::nullopt, {});
  report.hazards = {SampleHazard(HazardConfidence::kObserved)};
  std::ostringstream out;
  WriteText(report, {.colour = true}, out);
  EXPECT_THAT(out.str(), ContainsRegex("Unsafe.*hazard.unordered-access.*observed, 3 times.*"
                                       "cache.cu:12.*4 KiB of host memory.*warning.pageable-copy"));
  EXPECT_THAT(out.str(), HasSubstr("\x1b[1;31mhazard["));
}

TEST(Phrases, GiveARangeItsUnitOnlyWhereItDiffers) {
  EXPECT_EQ(EstimatePhrase({7'000'000, 10'000'000, 12'000'000}), "about 10 ms (7 to 12)");
  EXPECT_EQ(EstimatePhrase({900'000, 1'000'000, 2'000'000}), "about 1 ms (900 µs to 2 ms)");
  EXPECT_EQ(EstimatePhrase({5, 5, 5}), "about 5 ns");
}

}  // namespace
}  // namespace traceanalyze::testing
