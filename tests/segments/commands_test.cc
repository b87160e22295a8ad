// What a user sees of a recording that is analyzed in segments.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <algorithm>
#include <string>

#include "segments/long_recording.h"
#include "support/json_schema.h"
#include "support/program.h"

namespace traceanalyze::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kCut = LongRecording::kInSegments;

TEST(SegmentedReports, DoNotDependOnTheThreads) {
  const LongRecording recording(RandomLongRun(3));
  for (const std::string format : {"--format=text", "--format=json", "--format=html"}) {
    const std::string alone = recording.Analyze({kCut, format, "--threads=1"});
    for (const std::string threads : {"--threads=2", "--threads=7"}) {
      EXPECT_TRUE(recording.Analyze({kCut, format, threads}) == alone) << format << " " << threads;
    }
  }
}

TEST(SegmentedReports, SaySoAndFitTheSchema) {
  const LongRecording recording(RandomLongRun(3));
  ExpectDescribedBySchema(recording.Analyze({kCut, "--format=json"}), "report");
  const std::string text = recording.Analyze({kCut, "-v"});
  EXPECT_THAT(text, HasSubstr("This long recording was analyzed in"));
  EXPECT_THAT(text, HasSubstr("Next: traceanalyze show TRACE --from "));
  EXPECT_THAT(recording.Analyze({kCut, "--format=html"}),
              HasSubstr("This long recording was analyzed in"));
  EXPECT_THAT(recording.Analyze({kCut, "--format=prometheus"}),
              HasSubstr("traceanalyze_complete 1"));
}

TEST(SegmentedReports, AreOnlyForLongerRecordings) {
  const LongRecording recording(RandomLongRun(3));
  EXPECT_THAT(recording.Analyze({}), Not(HasSubstr("segments")));
  EXPECT_EQ(recording.Analyze({"--segment-size=100000"}), recording.Analyze({}));
}

TEST(SegmentedReports, GiveWayToAListOfEveryOperation) {
  const Trace trace = RandomLongRun(3);
  const std::string rows = LongRecording(trace).Analyze({kCut, "--format=csv"});
  EXPECT_EQ(std::ranges::count(rows, '\n'), trace.ops.size() + 1);
}

TEST(SegmentedReports, AreComparedWithWholeOnes) {
  const LongRecording recording(RandomLongRun(3));
  const ScratchFolder folder;
  const std::string whole = folder.Write("whole.json", recording.Analyze({"--format=json"}));
  const std::string cut = folder.Write("cut.json", recording.Analyze({kCut, "--format=json"}));
  for (const std::vector<std::string>& command :
       {std::vector<std::string>{"check", recording.path(), kCut, "--baseline", whole},
        {"check", whole, "--baseline", cut},
        {"diff", whole, recording.path(), kCut}}) {
    const Outcome outcome = RunTraceanalyze(command);
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  }
}

TEST(SegmentedReports, FailACheckWhenAFaultAppears) {
  const auto run_with = [](const CopyOptions& uploads) {
    SimulatedCuda cuda;
    for (int step = 0; step < 4000; ++step) {
      cuda.Upload(SimulatedCuda::kLegacy, kMiB, uploads);
      cuda.Launch(SimulatedCuda::kLegacy, 100 * kMicrosecond);
      cuda.SynchronizeStream(SimulatedCuda::kLegacy);
    }
    return cuda.Finish();
  };
  const LongRecording before(run_with({}));
  const LongRecording after(run_with(kPageable));
  const Outcome outcome =
      RunTraceanalyze({"check", after.path(), "--baseline", before.path(), kCut});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("pageable"));
}

TEST(SegmentedReports, MergeAsRanks) {
  const ScratchFolder job;
  for (int rank = 0; rank < 2; ++rank) {
    Trace trace = RandomLongRun(rank);
    trace.processes[0].rank = rank;
    job.Write("rank" + std::to_string(rank) + ".json",
              LongRecording(trace).Analyze({kCut, "--format=json"}));
  }
  const Outcome outcome = RunTraceanalyze({"merge", job.path()});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("2 ranks"));
}

TEST(SegmentOptions, RefuseWhatCannotWork) {
  for (const std::string option : {"--segment-size=10", "--threads=0"}) {
    const Outcome outcome = RunTraceanalyze({"analyze", "absent.tarec", option});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("leave it out"));
  }
}

TEST(Segments, KeepMemoryFlat) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "The sanitizer holds on to freed memory.";
#endif
  const ScratchFolder folder;
  const std::string file = folder.path() / "storm.tarec";
  const auto peak_after = [&](const std::string& records) {
    EXPECT_EQ(RunProgram({BuildRoot() / "bench/make_recording", "storm", records, file}).status, 0);
    EXPECT_EQ(RunTraceanalyze({"analyze", file, "--segment-size=200000", "--threads=1"}).status, 0);
    rusage children = {};
    getrusage(RUSAGE_CHILDREN, &children);
    return children.ru_maxrss;
  };
  const auto of_few = peak_after("600000");
  // In one piece, it would take five times as much.
  EXPECT_LT(peak_after("3000000"), of_few * 3 / 2);
}

}  // namespace
}  // namespace traceanalyze::testing
