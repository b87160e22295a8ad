#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <sstream>
#include <string>

#include "stacks/resolved_stacks.h"
#include "support/program.h"
#include "support/scratch_folder.h"

namespace traceanalyze {
namespace {

using ::testing::HasSubstr;

// Runs with whichever of these interpreters are on the PATH.
class PythonStacksTest : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    // A probe built with AddressSanitizer is loaded long after the interpreter has started.
    setenv("ASAN_OPTIONS", "verify_asan_link_order=0:detect_leaks=0", /*replace=*/1);
    if (testing::RunProgram({"env", GetParam(), "--version"}).status != 0) {
      GTEST_SKIP() << GetParam() << " is not on the PATH";
    }
  }

  void ExpectWatcherCase(const std::string& name) {
    constexpr int kSkipped = 77;
    const testing::Outcome run = testing::RunProgram(
        {GetParam(), testing::SourceRoot() / "tests/stacks/python_watcher.py", probe_, name});
    if (run.status == kSkipped) GTEST_SKIP() << "/proc does not show system calls here";
    EXPECT_EQ(run.status, 0) << run.err;
  }

  const testing::ScratchFolder folder_;
  const std::string probe_ = testing::BuildRoot() / "tests/lib/libxla_probe.so";
  const std::string file_ = folder_.path() / "stacks";
};

TEST_P(PythonStacksTest, MatchWhatTheInterpreterSays) {
  const testing::Outcome run = testing::RunProgram(
      {GetParam(), testing::SourceRoot() / "tests/stacks/python_stacks.py", probe_, file_});
  ASSERT_EQ(run.status, 0) << run.err;
  const testing::ResolvedStacks stacks(testing::ReadFile(file_));

  std::istringstream lines(run.out);
  int count = 0;
  uint64_t id = 0;
  for (std::string expected; lines >> id >> std::ws && std::getline(lines, expected); ++count) {
    std::string found;
    for (const Symbol& frame : stacks[id]) {
      found += frame.file + ":" + std::to_string(frame.line) + ":" + frame.function + ";";
    }
    ASSERT_EQ(found, expected);
  }
  EXPECT_GT(count, 1000);
  EXPECT_LT(stacks.nodes(), 200);
}

TEST_P(PythonStacksTest, CanBeReadFromAnotherThreadAtAnyMoment) {
  const testing::Outcome run = testing::RunProgram(
      {GetParam(), testing::SourceRoot() / "tests/stacks/python_stacks.py", probe_, file_, "spy"});
  EXPECT_EQ(run.status, 0) << run.err;
}

TEST_P(PythonStacksTest, AreDefinedAgainOnceTheTableHasForgottenThem) {
  const testing::Outcome run =
      testing::RunProgram({GetParam(), testing::SourceRoot() / "tests/stacks/python_stacks.py",
                           probe_, file_, "forget"});
  EXPECT_EQ(run.status, 0) << run.err;
}

TEST_P(PythonStacksTest, AreExactForWaitingThreadsAndEmptyForEndedOnes) {
  ExpectWatcherCase("waiting_threads");
}

TEST_P(PythonStacksTest, AreWholeOrAbsentForARunningThread) { ExpectWatcherCase("running_thread"); }

TEST_P(PythonStacksTest, ShowWhoHoldsTheGil) { ExpectWatcherCase("gil_holder"); }

TEST_P(PythonStacksTest, TellTheGilFromOtherLocks) { ExpectWatcherCase("gil_waiter"); }

TEST_P(PythonStacksTest, ShowAGarbageCollection) { ExpectWatcherCase("garbage_collection"); }

TEST_P(PythonStacksTest, GiveOneCallTheSameInstructionFromAnyThread) {
  ExpectWatcherCase("instructions");
}

TEST_P(PythonStacksTest, CanBeWatchedAfterAForkAndThroughShutdown) {
  ExpectWatcherCase("fork_and_exit");
}

INSTANTIATE_TEST_SUITE_P(Known, PythonStacksTest,
                         ::testing::Values("python3.10", "python3.11", "python3.12", "python3.13",
                                           "python3.13t", "python3.14", "python3.14t", "python3.15",
                                           "python3.15t"));

using UnknownPythonTest = PythonStacksTest;

TEST_P(UnknownPythonTest, FallsBackToNativeFramesWithANote) {
  const char* const script =
      "import ctypes, sys; probe = ctypes.CDLL(sys.argv[1]); print(probe.CaptureStack());"
      "probe.SaveStacks(sys.argv[2].encode())";
  const testing::Outcome run = testing::RunProgram({GetParam(), "-c", script, probe_, file_});
  ASSERT_EQ(run.status, 0) << run.err;
  const std::string file = testing::ReadFile(file_);
  EXPECT_THAT(file, HasSubstr("call sites show native frames"));
  EXPECT_THAT(testing::ResolvedStacks(file)[std::stoull(run.out)],
              ::testing::Contains(::testing::Field(&Symbol::function, "ffi_call")));
}

INSTANTIATE_TEST_SUITE_P(Unknown, UnknownPythonTest, ::testing::Values("python3.9"));

}  // namespace
}  // namespace traceanalyze
