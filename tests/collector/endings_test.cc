// However a program ends or a recording fails, the program is unharmed and the loss is known.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <string>

#include "collector/recorded_run.h"

namespace traceanalyze::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

using Endings = RecordedRun;

TEST_F(Endings, ThatSkipExitHandlersKeepWhatWasFlushed) {
  for (const auto& [ending, status] : {std::pair("_exit=3", 3), std::pair("raise=9", 128 + SIGKILL),
                                       std::pair("raise=2", 128 + SIGINT)}) {
    SCOPED_TRACE(ending);
    EXPECT_EQ(Record({"work=5", AwaitReport("\"kernels\":5"), ending}, {"--force"}).status, status);
    const Trace trace = Read();
    EXPECT_EQ(trace.ops.size(), 10);
    EXPECT_EQ(trace.losses[Loss::kCutOffFiles], 1);
  }
}

TEST_F(Endings, RightAfterCudaStartsLeaveARecordingThatIsCutOff) {
  for (const auto& [ending, status] : {std::pair("_exit=0", 0), std::pair("raise=9", 137)}) {
    SCOPED_TRACE(ending);
    EXPECT_EQ(Record({"work=1", ending}, {"--force"}).status, status);
    const Trace trace = Read();
    EXPECT_EQ(trace.processes.size(), 1);
    EXPECT_EQ(trace.losses[Loss::kCutOffFiles], 1);
    EXPECT_EQ(Execute({Launcher(), "run", Fake("fake_program"), "work=1", ending}).status, status);
  }
}

TEST_F(Endings, WithWorkStillRunningCountIt) {
  ASSERT_EQ(Record({"work=5", "forever"}).status, 0);
  const Trace trace = Read();
  EXPECT_EQ(trace.ops.size(), 10);
  EXPECT_EQ(trace.losses[Loss::kUnfinishedRecords], 1);
  EXPECT_EQ(trace.losses[Loss::kDroppedRecords], 0);
}

TEST_F(Endings, NoFlushIsForcedBeforeTheEnd) {
  ASSERT_EQ(Record({"work=5", "forever", "reset", "await=sleep 1", "_exit=0"}).status, 0);
  EXPECT_EQ(Read().losses[Loss::kUnfinishedRecords], 0);
}

TEST_F(Endings, WhileAnotherThreadWorksBlameNoOtherClient) {
  const Outcome outcome = Record({"work=5", "busy-thread", "await=sleep 0.05", "exit=3"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, ::testing::Not(HasSubstr("CUPTI")));
  EXPECT_EQ(Read().losses[Loss::kCutOffFiles], 0);
}

TEST_F(Endings, AChildForkedAfterCudaLeavesTheRecordingAlone) {
  ASSERT_EQ(Record({"work=2", "fork=1", "work=3"}).status, 0);
  const Trace trace = Read();
  EXPECT_EQ(trace.processes.size(), 1);
  EXPECT_EQ(CountOps(trace, OpKind::kKernel), 5);
  EXPECT_THAT(RangeNames(trace), ::testing::IsEmpty());
  EXPECT_FALSE(trace.losses.Any());
}

TEST_F(Endings, AChildForkedBeforeCudaHasItsOwnFile) {
  ASSERT_EQ(Record({"push=parent", "fork=2", "work=3", "pop"}).status, 0);
  const Trace trace = Read();
  EXPECT_EQ(trace.processes.size(), 2);
  EXPECT_EQ(CountOps(trace, OpKind::kKernel), 5);
  EXPECT_THAT(RangeNames(trace), ::testing::ElementsAre("parent", "in the child"));
  EXPECT_FALSE(trace.losses.Any());
}

TEST_F(Endings, ExecStartsASecondFile) {
  ASSERT_EQ(Record({"work=2", AwaitReport("\"kernels\":2"), "exec=work=3"}).status, 0);
  const Trace trace = Read();
  ASSERT_EQ(trace.processes.size(), 2);
  EXPECT_EQ(trace.processes[0].pid, trace.processes[1].pid);
  EXPECT_EQ(CountOps(trace, OpKind::kKernel), 5);
}

TEST_F(Endings, TheSizeCapStopsOnlyTheRecording) {
  const Outcome outcome = Record({"work=50000", "print=done"}, {"--max-size", "200K"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "done\n");
  EXPECT_THAT(outcome.err, HasSubstr("size cap of 204800 bytes"));
  EXPECT_EQ(Read().losses[Loss::kStoppedRecordings], 1);
  for (const auto& file : std::filesystem::directory_iterator(recording())) {
    EXPECT_LE(file.file_size(), 204800);
  }
}

TEST_F(Endings, AFileSizeLimitDoesNotKillTheProgram) {
  const Outcome outcome = Execute({Launcher(), "record", "-o", "recording", "--", "prlimit",
                                   "--fsize=200000", Fake("fake_program"), "work=50000"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(Read().losses[Loss::kStoppedRecordings], 1);
}

TEST_F(Endings, AFullDiskStopsOnlyTheRecording) {
  const std::string mount = "mkdir -p disk && mount -t tmpfs -o size=200k none disk";
  if (Execute({"unshare", "-rm", "sh", "-c", mount}).status != 0) {
    GTEST_SKIP() << "cannot mount a small file system";
  }
  const Outcome outcome = Execute(
      {"unshare", "-rm", "sh", "-c",
       mount + R"( && "$0" record -o disk -- "$1" work=50000 print=done && cp -r disk recording)",
       Launcher(), Fake("fake_program")});
  EXPECT_EQ(outcome.out, "done\n");
  EXPECT_THAT(outcome.err, HasSubstr("No space left on device"));
  const Trace trace = Read();
  EXPECT_EQ(trace.losses[Loss::kStoppedRecordings] + trace.losses[Loss::kCutOffFiles], 1);
  EXPECT_EQ(trace.losses[Loss::kDamagedChunks], 0);
}

TEST_F(Endings, AClientThatTakesTheBuffersIsALoss) {
  const Outcome outcome = Record({"work=2", "other-client", "work=3"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("one tool at a time"));
  EXPECT_EQ(Read().losses[Loss::kDisplacedRecordings], 1);
}

TEST_F(Endings, TorchProfilerIsNamedEvenIfNothingIsLost) {
  const auto notes_with_profiler_type = [&](const std::string& type) {
    variables_ = {"LD_PRELOAD=" + Fake("libtorch_cpu.so"), "FAKE_TORCH_PROFILER=" + type};
    EXPECT_EQ(Record({"work=2", "one-of-each"}, {"--force"}).status, 0);
    const Trace trace = Read();
    EXPECT_FALSE(trace.losses.Any());
    return trace.notes;
  };
  EXPECT_THAT(notes_with_profiler_type("2"), Contains(HasSubstr("torch.profiler")));
  EXPECT_THAT(notes_with_profiler_type("3"), ::testing::Not(Contains(HasSubstr("torch.profiler"))));
}

class UnderThreadSanitizer : public RecordedRun {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(Fake("checked_program")) || Check({}).status != 0) {
      GTEST_SKIP() << "ThreadSanitizer does not work in this build or on this machine";
    }
  }

  // Some kernels place libraries where ThreadSanitizer cannot follow, unless told not to.
  Outcome Check(const Words& steps) const {
    return Execute(Words{"CUDA_INJECTION64_PATH=" + Fake("libchecked_collector.so"),
                         "NVTX_INJECTION64_PATH=" + Fake("libchecked_collector.so"),
                         "TRACEANALYZE_OUTPUT=recording", "TSAN_OPTIONS=atexit_sleep_ms=0",
                         "setarch", "-R", Fake("checked_program")} +
                   steps);
  }
};

TEST_F(UnderThreadSanitizer, ThreadsForksAndExit) {
  const Outcome outcome =
      Check({"threads=2000", "busy-thread", "fork=0", "reset", "await=sleep 0.5", "fork=0"});
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(outcome.status, 0);
}

TEST_F(UnderThreadSanitizer, WindowsThatThreadsOpenAndClose) {
  variables_ = {"TRACEANALYZE_CAPTURE_RANGE=step", "TRACEANALYZE_DEEP=1", "FAKE_CUPTI_VERSION=27"};
  const Outcome outcome = Check({"work=0", "threads=2000"});
  EXPECT_EQ(outcome.err, "");
  EXPECT_GT(CountOps(Read(), OpKind::kKernel), 0);
}

TEST_F(UnderThreadSanitizer, ASignalWhileThreadsWork) {
  const Outcome outcome = Check({"work=1", "busy-thread", "await=sleep 0.3", "raise=15"});
  EXPECT_THAT(outcome.err, ::testing::Not(HasSubstr("ThreadSanitizer")));
  EXPECT_EQ(outcome.status, 128 + SIGTERM);
}

}  // namespace
}  // namespace traceanalyze::testing
