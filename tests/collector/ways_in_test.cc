// run, record, LD_PRELOAD and the public API, with good input and bad.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "collector/recorded_run.h"
#include "readers/read_trace.h"

namespace traceanalyze::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class WaysIn : public RecordedRun {
 protected:
  Outcome RunCommand(const Words& arguments) const {
    return Execute(Words{Launcher(), "run"} + arguments);
  }

  static void ExpectOneMessage(const Outcome& outcome, int status, const std::string& words) {
    EXPECT_EQ(outcome.status, status);
    EXPECT_THAT(outcome.err, AllOf(StartsWith("traceanalyze: "), HasSubstr(words)));
    EXPECT_EQ(outcome.err.find("\ntraceanalyze: "), std::string::npos) << outcome.err;
  }

  void UseFakeDriver() { variables_.push_back("LD_LIBRARY_PATH=" + Fake("")); }
};

TEST_F(WaysIn, RunReportsAfterTheProgramAndLeavesNothing) {
  const Outcome outcome =
      RunCommand({"--", Fake("fake_program"), "work=3", "print=hello", "exit=7"});
  EXPECT_EQ(outcome.status, 7);
  EXPECT_THAT(outcome.out, StartsWith("hello\nFake GPU"));
  EXPECT_EQ(outcome.err, "");
  EXPECT_TRUE(fs::is_empty(scratch_.path()));
}

TEST_F(WaysIn, RunKeepsStandardOutputForAMachineFormat) {
  const Outcome outcome = RunCommand(
      {"--format", "json", "--trace", "recording", Fake("fake_program"), "work=3", "print=--deep"});
  EXPECT_THAT(outcome.out, StartsWith("{"));
  EXPECT_EQ(outcome.err, "--deep\n");
  EXPECT_EQ(Read().ops.size(), 6);
}

TEST_F(WaysIn, RunKeepsARecordingThatItCouldNotReportOn) {
  ExpectOneMessage(RunCommand({"--range", "absent", "--", Fake("fake_program"), "work=1"}), 3,
                   "is kept in");
  EXPECT_FALSE(fs::is_empty(scratch_.path()));
}

TEST_F(WaysIn, ChildrenAreRecordedWhereverTheyGo) {
  const Outcome outcome =
      Execute({Launcher(), "record", "-o", "recording", "--", "sh", "-c",
               R"(cd /; "$0" work=1 & "$0" work=2; wait)", Fake("fake_program")});
  EXPECT_THAT(outcome.err, HasSubstr("recorded 2 processes. Next: traceanalyze analyze recording"));
  EXPECT_EQ(Read().ops.size(), 6);
}

TEST_F(WaysIn, RanksShareAFolder) {
  for (const char* rank : {"OMPI_COMM_WORLD_RANK=0", "OMPI_COMM_WORLD_RANK=1"}) {
    variables_ = {rank};
    EXPECT_EQ(Record({"work=1"}).status, 0);
  }
  EXPECT_EQ(Read().processes.at(1).rank, 1);
  variables_ = {};
  EXPECT_EQ(Record({"work=1"}).status, 125);
}

TEST_F(WaysIn, TheProgramInheritsNoDescriptorAndNoSignalMask) {
  const Words probe = {"sh", "-c",
                       "ls /proc/self/fd; exec grep -E 'Sig(Blk|Ign)' /proc/self/status"};
  EXPECT_EQ(RunCommand(Words{"--"} + probe).out, Execute(probe).out);
}

TEST_F(WaysIn, PreloadingAloneRecordsIntoANewFolder) {
  const fs::path link = scratch_.path() / "libtraceanalyze_collector.so";
  fs::create_symlink(Collector(), link);
  const Outcome outcome = Execute({"LD_PRELOAD=./libtraceanalyze_collector.so",
                                   Fake("fake_program"), "chdir=/", "push=a", "fork=1", "work=2"});
  EXPECT_EQ(outcome.status, 0);
  fs::remove(link);
  const fs::path folder = fs::directory_iterator(scratch_.path())->path();
  EXPECT_THAT(folder.filename().string(), StartsWith("traceanalyze-fake_program-"));
  EXPECT_THAT(outcome.err, HasSubstr("recording into " + folder.string()));
  const Trace trace = ReadTrace({&folder, 1});
  EXPECT_EQ(trace.ops.size(), 6);
  EXPECT_EQ(trace.ranges.size(), 2);
}

TEST_F(WaysIn, PreloadingDoesNothingToAProgramWithoutCuda) {
  const Outcome outcome = Execute({"LD_PRELOAD=" + Collector(), Fake("fake_program"), "push=a"});
  EXPECT_EQ(outcome.err, "");
  EXPECT_TRUE(fs::is_empty(scratch_.path()));
}

TEST_F(WaysIn, PreloadingSurvivesBadSettings) {
  const Words preload = {"LD_PRELOAD=" + Collector(), Fake("fake_program"), "work=1", "exit=7"};
  variables_ = {"TRACEANALYZE_OUTPUT=/dev/null/folder"};
  ExpectOneMessage(Execute(preload), 7, "cannot write in /dev/null/folder");
  variables_ = {"TRACEANALYZE_OUTPUT=recording", "TRACEANALYZE_DELAY=soon"};
  ExpectOneMessage(Execute(preload), 7, "TRACEANALYZE_DELAY was ignored");
  EXPECT_EQ(Read().ops.size(), 2);
}

TEST_F(WaysIn, RegionsReportOnThemselves) {
  const auto expect_reports = [](const Outcome& outcome) {
    const size_t second = outcome.out.find('\f');
    EXPECT_THAT(outcome.out.substr(0, second), HasSubstr(R"("kernels": 2,)")) << outcome.err;
    EXPECT_THAT(outcome.out.substr(second + 1), HasSubstr(R"("kernels": 3,)"));
  };
  variables_ = {"TRACEANALYZE_OUTPUT=recording"};
  expect_reports(Execute({Fake("region_program")}));
  EXPECT_EQ(CountOps(Read(), OpKind::kKernel), 5);

  expect_reports(
      Execute({Launcher(), "record", "--force", "-o", "recording", Fake("region_program")}));
  EXPECT_EQ(CountOps(Read(), OpKind::kKernel), 7);

  variables_.emplace_back("FAKE_SUBSCRIBED=1");
  EXPECT_THAT(Execute({Fake("region_program")}).out, StartsWith("no report: CUPTI is in use"));
}

TEST_F(WaysIn, RegionsThatThreadsOpenAtOnceLoseNothing) {
  variables_ = {"TRACEANALYZE_OUTPUT=recording", "FAKE_SLOW=1"};
  ASSERT_EQ(Execute({Fake("region_program"), "threads"}).status, 0);
  const Trace trace = Read();
  EXPECT_EQ(trace.ranges.size(), 100);
  EXPECT_EQ(CountOps(trace, OpKind::kKernel), 100);
  EXPECT_EQ(trace.calls.size(), 200);
}

TEST_F(WaysIn, CaptureRangesThatThreadsOpenAtOnceLoseNothing) {
  variables_ = {"FAKE_SLOW=1"};
  ASSERT_EQ(Record({"work=1", "threads=25"}, {"--capture-range", "step"}).status, 0);
  const Trace trace = Read();
  EXPECT_EQ(trace.ranges.size(), 100);
  EXPECT_EQ(CountOps(trace, OpKind::kKernel), 100);
  EXPECT_EQ(trace.calls.size(), 200);
}

TEST_F(WaysIn, AProgramThatCannotRunGetsTheStatusThatEnvGives) {
  ExpectOneMessage(RunCommand({"--", "./absent"}), 127, "cannot run ./absent");
  ExpectOneMessage(RunCommand({"--", scratch_.Write("data", "")}), 126, "Permission denied");
}

TEST_F(WaysIn, AnEmptyRecordingIsExplained) {
  UseFakeDriver();
  ExpectOneMessage(RunCommand({"--", "sh", "-c", "exit 5"}), 5, "sh did not use CUDA");
  variables_.emplace_back("FAKE_NO_GPU=1");
  ExpectOneMessage(Record({"work=1"}), 98, "finds no GPU");
  EXPECT_TRUE(fs::is_empty(recording()));
}

TEST_F(WaysIn, AMissingDriverIsNamed) {
  scratch_.Write("libcuda.so.1", "not a library");  // Hides any real one.
  variables_ = {"LD_LIBRARY_PATH=" + scratch_.path().string()};
  ExpectOneMessage(RunCommand({"--", "true"}), 0, "no NVIDIA driver");
  const Outcome doctor = Execute({Launcher(), "doctor"});
  EXPECT_EQ(doctor.status, 1);
  EXPECT_THAT(doctor.out, ::testing::ContainsRegex("FAILED +driver +this machine has no NVIDIA"));
}

TEST_F(WaysIn, WithoutCuptiTheProgramStillRuns) {
  for (const auto& [variable, words] : {std::pair("TRACEANALYZE_CUPTI=absent.so", "does not load"),
                                        std::pair("TRACEANALYZE_CUPTI=libc.so.6", "lacks cupti"),
                                        std::pair("FAKE_CUPTI_VERSION=17", "older than"),
                                        std::pair("FAKE_SUBSCRIBED=1", "in use by")}) {
    variables_ = {variable};
    const Outcome outcome = Record({"work=1", "print=done"});
    ExpectOneMessage(outcome, 125, words);
    EXPECT_EQ(outcome.out, "done\n");
  }
}

TEST_F(WaysIn, BadDestinationsAreRefusedBeforeTheProgramRuns) {
  const Words program = {"--", "touch", "ran"};
  ExpectOneMessage(RunCommand(Words{"--trace", "/dev/null/x"} + program), 125, "cannot record in");
  ExpectOneMessage(RunCommand(Words{"-o", "/dev/null/x.json"} + program), 125, "x.json");
  variables_ = {"CUDA_INJECTION64_PATH=/opt/other.so"};
  ExpectOneMessage(RunCommand(program), 125, "another tool");
  EXPECT_FALSE(fs::exists(scratch_.path() / "ran"));
}

TEST_F(WaysIn, ARecordingIsReplacedOnlyByForce) {
  ASSERT_EQ(Record({"work=1"}).status, 0);
  const fs::path notes = scratch_.Write("recording/notes.txt", "mine");
  ExpectOneMessage(Record({"work=2"}), 125, "already holds a recording");
  EXPECT_EQ(Read().ops.size(), 2);
  ASSERT_EQ(Record({"work=2"}, {"--force"}).status, 0);
  EXPECT_EQ(Read().ops.size(), 4);
  EXPECT_EQ(ReadFile(notes), "mine");
}

TEST_F(WaysIn, WrongUsageIsRefused) {
  for (const Words& arguments :
       {Words{}, Words{"--fixed", "true"}, Words{"--workload", "pipeline", "true"},
        Words{"--delay", "soon", "true"}, Words{"--duration", "0", "true"},
        Words{"--max-size", "-1", "true"}, Words{"--max-size", "9999999999999G", "true"}}) {
    ExpectOneMessage(RunCommand(arguments), 2, "");
  }
}

TEST_F(WaysIn, TheCollectorExportsOnlyItsEntryPointsAndNeedsNoCuda) {
  const Outcome exports =
      Execute({"sh", "-c",
               R"(nm -D --defined-only "$0" | grep -cvE ' (traceanalyze_|InitializeInjection)')",
               Collector()});
  EXPECT_EQ(exports.out, "0\n");
  EXPECT_THAT(
      Execute({"readelf", "-d", Collector()}).out,
      AllOf(HasSubstr("libc.so"), ::testing::Not(::testing::ContainsRegex("libcu|absl|stdc"))));
}

}  // namespace
}  // namespace traceanalyze::testing
