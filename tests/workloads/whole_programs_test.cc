// Reads real recordings of whole programs. tests/fixtures/programs/README.md says how they were
// made, and has the times that the fixed programs took.

#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/program.h"
#include "support/scratch_folder.h"

namespace traceanalyze::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr double kNanosInMilli = 1e6;

std::string ProgramFixture(const std::string& name) {
  return SourceRoot() / "tests/fixtures/programs" / (name + ".tar.xz");
}

nlohmann::json ReportOnProgram(const std::string& name, const std::string& fixed_rule) {
  const Outcome outcome = RunTraceanalyze(
      {"analyze", ProgramFixture(name), "--format", "json", "--assume", "fix=" + fixed_rule});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return nlohmann::json::parse(outcome.out);
}

double MillisecondsOf(const nlohmann::json& nanos) { return nanos.get<double>() / kNanosInMilli; }

TEST(RecordedPrograms, JaxWaitsWhereItsLossIsRead) {
  const nlohmann::json finding = ReportOnProgram("jax-read", "host-sync")["findings"].at(0);
  EXPECT_EQ(finding["rule"], "host-sync");
  EXPECT_EQ(finding["sites"].at(0)["idiom"], "jax-read");
  EXPECT_EQ(finding["sites"].at(0)["line"], 38);
  EXPECT_GE(MillisecondsOf(finding["saving_ns"]["expected"]), 0.7 * (2663 - 1956));
  EXPECT_LE(MillisecondsOf(finding["saving_ns"]["expected"]), 2663 - 1956);
}

TEST(RecordedPrograms, APoolsThresholdSavesItsEmptyingToo) {
  const nlohmann::json report = ReportOnProgram("stream-ordered-pool", "device-alloc");
  EXPECT_NEAR(MillisecondsOf(report["verdict"]["local_duration_ns"]["expected"]), 227, 23);
}

TEST(RecordedPrograms, RanksThatTakeTurnsOnAGpuAreMatchedAndNoneIsLate) {
  const nlohmann::json job = ReportOnProgram("fsdp-balanced", "host-sync")["job"];
  EXPECT_EQ(job["collectives"], 2 * 60);
  EXPECT_EQ(job["inferred"], false);
  EXPECT_EQ(job["stragglers"].size(), 0);
  EXPECT_THAT(RunTraceanalyze({"analyze", ProgramFixture("fsdp-balanced")}).out,
              HasSubstr("Shared GPU: rank 0 and rank 1"));
}

TEST(RecordedPrograms, MergeNamesNoRankThatOnlyWaitsItsTurn) {
  const ScratchFolder folder;
  ASSERT_EQ(RunProgram({"tar", "-xf", ProgramFixture("ddp-balanced"), "-C", folder.path()}).status,
            0);
  std::vector<std::string> arguments = {"merge"};
  for (const auto& file : std::filesystem::directory_iterator(folder.path() / "ddp-balanced"))
    arguments.push_back(file.path());
  EXPECT_THAT(RunTraceanalyze(arguments).out,
              ::testing::AllOf(HasSubstr("No one rank holds up"), HasSubstr("Shared GPU")));
}

TEST(RecordedPrograms, SayWhereTwoFixesSaveTheSameTime) {
  EXPECT_THAT(RunTraceanalyze({"analyze", ProgramFixture("stream-ordered-pool")}).out,
              ::testing::ContainsRegex("Saving: [^\n]* The other fixes would"));
}

TEST(RecordedPrograms, ALateRankIsStillNamedOnASharedGpu) {
  const nlohmann::json report = ReportOnProgram("fsdp-late-upload", "pageable-copy");
  EXPECT_THAT(report["job"]["summary"].get<std::string>(),
              ::testing::ContainsRegex("^Rank 1 .*pageable upload at late_rank.py:52"));
  const nlohmann::json& saving = report["findings"].at(0)["by_phase"].at(0)["step_saving_ns"];
  EXPECT_NEAR(MillisecondsOf(report["steps"]["median_ns"]) - MillisecondsOf(saving), 9.4, 9.4 / 4);
}

TEST(RecordedPrograms, AHostThatWaitsLongerForItsLoaderIsNotSlower) {
  const std::filesystem::path tutorial = SourceRoot() / "tests/fixtures/tutorial";
  const Outcome outcome = RunTraceanalyze({"diff", tutorial / "before", tutorial / "after"});
  EXPECT_THAT(outcome.out, HasSubstr("Fixed: pageable-copy, host-sync"));
  // It waits 8 ms longer in each step, nearly all of it while the GPU is busy.
  EXPECT_THAT(outcome.out, Not(::testing::ContainsRegex("own work: [2-9][.0-9]* ms slower")));
  EXPECT_THAT(outcome.out, Not(HasSubstr("Everything else")));
}

}  // namespace
}  // namespace traceanalyze::testing
