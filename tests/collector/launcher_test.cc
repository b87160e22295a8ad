// What run and record do with signals, and with the files that a folder already holds.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <set>
#include <string>

#include "collector/recorded_run.h"

namespace traceanalyze::testing {
namespace {

using ::testing::HasSubstr;

class Launching : public RecordedRun {
 protected:
  // In the script, $0 is traceanalyze and $1 the fake program.
  Outcome Shell(const std::string& script) const {
    return Execute({"bash", "-c", script, Launcher(), Fake("fake_program")});
  }

  std::set<std::string> Files() const {
    std::set<std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(scratch_.path())) {
      files.insert(entry.path().lexically_relative(scratch_.path()));
    }
    return files;
  }
};

TEST_F(Launching, PassesOnEverySignalButThoseOfJobControl) {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGUSR1, SIGSEGV, SIGPIPE, SIGALRM,
                           SIGTERM, SIGURG, SIGXCPU, SIGXFSZ, SIGWINCH, SIGRTMIN, SIGRTMAX}) {
    const Outcome outcome =
        Execute({Launcher(), "record", "-o", "recording", "--", "sh", "-c",
                 R"(trap 'exit 42' $0; (kill -$0 $PPID); for i in $(seq 500); do sleep 0.02; done)",
                 std::to_string(signal)});
    EXPECT_EQ(outcome.status, 42) << signal;
  }
}

TEST_F(Launching, TakesTheProgramAlongWhenKilled) {
  // cat ends only once the program has.
  const Outcome outcome = Shell(R"("$0" record -o recording -- sh -c '
      kill -KILL $PPID; for i in $(seq 500); do sleep 0.02; done; echo orphan' | cat)");
  EXPECT_EQ(outcome.out, "");
}

TEST_F(Launching, TakesTheCaptureSignalOnceItSaysSo) {
  const Outcome outcome = Shell(R"(
      "$0" record -o recording --capture-signal -- "$1" work=1 'await=test -e done' 2>log &
      until grep -qs "kill -USR1 $!" log; do sleep 0.01; done
      kill -USR1 $!
      until grep -q 'capture started' log; do sleep 0.01; done
      touch done; wait $!)");
  EXPECT_EQ(outcome.status, 0);
}

TEST_F(Launching, IntoAClosedPipeKeepsTheStatusAndLeavesNothing) {
  const std::string closed_pipe = R"(exec 3> >(:); wait $!; "$0" run )";
  for (const char* options : {"", "--format json -o /dev/stdout"}) {
    const Outcome outcome = Shell(closed_pipe + options + R"( "$1" work=1 exit=7 >&3)");
    EXPECT_EQ(outcome.status, 7);
    EXPECT_EQ(outcome.err, "");
  }
  // The collector's message does not kill the program.
  EXPECT_EQ(Shell("export FAKE_SUBSCRIBED=1; " + closed_pipe + R"("$1" work=1 exit=7 2>&3)").status,
            7);
  // Our own SIGPIPE, from announcing the capture signal, is not the program's.
  EXPECT_EQ(Shell(closed_pipe + R"(--capture-signal sh -c 'sleep 0.1; exit 7' 2>&3)").status, 7);
  EXPECT_THAT(Files(), ::testing::IsEmpty());
}

TEST_F(Launching, UnderAFileSizeLimitFailsCleanly) {
  const auto limited = [&](const std::string& command) {
    return Shell("set -o pipefail; (ulimit -f " + command + ") 2>&1 | cat");
  };
  const Outcome record = limited(R"(0; "$0" record -o recording true)");
  EXPECT_EQ(record.status, 125);
  EXPECT_THAT(record.out, HasSubstr("File too large"));
  EXPECT_THAT(Files(), ::testing::ElementsAre("recording"));

  EXPECT_EQ(limited(R"(0; "$0" run "$1" work=1)").status, 125);
  EXPECT_THAT(Files(), ::testing::ElementsAre("recording"));

  const Outcome run = limited(R"(4; "$0" run --trace recording -o big.html "$1" work=1)");
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.out, HasSubstr("cannot write big.html"));
}

TEST_F(Launching, LeavesTheProgramItsInheritedDispositions) {
  const std::string probe = "grep -E 'Sig(Blk|Ign)' /proc/self/status";
  const std::string recorded_probe = R"("$0" run --capture-signal -- )" + probe;
  for (const std::string traps : {"", "trap '' PIPE XFSZ USR1; "}) {
    EXPECT_EQ(Shell(traps + recorded_probe).out, Shell(traps + probe).out);
  }
}

TEST_F(Launching, ReportsOnItsOwnRecordingAlone) {
  const Outcome outcome = Shell(R"(
      "$0" record -o out/before "$1" work=100
      "$0" record -o out/lora-rank8 "$1" work=100
      cp out/before/*.tarec out/backup
      echo damaged > out/before/old.calibration
      "$0" run --trace out --format json "$1" work=5)");
  EXPECT_THAT(outcome.out, HasSubstr(R"("kernels": 5,)"));
  EXPECT_THAT(outcome.out, ::testing::Not(HasSubstr("old.calibration")));
}

TEST_F(Launching, ReportsWithTheCalibrationStoredBesideIt) {
  const Outcome outcome = Shell(R"("$0" run --trace out "$1" work=1 \
      'await=echo damaged > out/abababab-abab-abab-abab-abababababab.calibration')");
  EXPECT_THAT(outcome.out, HasSubstr("abababababab.calibration"));
}

TEST_F(Launching, ByForceKeepsTheEarlierRecordingIfItMakesNone) {
  ASSERT_EQ(Record({"work=3"}).status, 0);
  const std::set<std::string> before = Files();
  EXPECT_EQ(Shell(R"("$0" record --force -o recording ./typo)").status, 127);
  EXPECT_EQ(Files(), before);
  EXPECT_THAT(Shell(R"("$0" run --force --trace recording false)").err,
              HasSubstr("still holds its earlier recording"));
  EXPECT_EQ(Files(), before);
  EXPECT_EQ(CountOps(Read(), OpKind::kKernel), 3);
}

TEST_F(Launching, ByForceRemovesTheRecordingAndNothingElse) {
  const Outcome outcome = Shell(R"(
      "$0" record -o recording/old-ranking-model "$1" work=1
      "$0" record -o recording/lora-rank8 "$1" work=1
      touch recording/mine.calibration
      mine=$(find recording -type f | sort)
      RANK=3 "$0" record -o recording "$1" work=1
      touch "$(echo recording/*-rank3)/abababab-abab-abab-abab-abababababab.calibration"
      "$0" record --force -o recording "$1" work=1
      rm recording/*.tarec recording/*.symbols
      diff <(echo "$mine") <(find recording -type f | sort))");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

}  // namespace
}  // namespace traceanalyze::testing
