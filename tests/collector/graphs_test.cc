// Whether a graph is timed as a whole or node by node, and what CUPTI leaks once there is one.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "collector/recorded_run.h"

namespace traceanalyze::testing {
namespace {

class GraphTiming : public RecordedRun {
 protected:
  // A letter for each operation: G for a whole graph, and otherwise as the nodes were given.
  std::string OpsOf(const Words& steps, const Words& options = {}) const {
    EXPECT_EQ(Record(steps, options + Words{"--force"}).status, 0);
    const Trace trace = Read();
    EXPECT_FALSE(trace.losses.Any());
    std::string letters;
    for (const Op& op : trace.ops) {
      if (op.graph_node == kNone) continue;
      EXPECT_EQ(trace.calls.at(op.call).kind, CallKind::kGraphLaunch);
      letters += op.is_whole_graph ? 'G' : "ckm"[static_cast<int>(op.kind)];
    }
    return letters;
  }

  std::string Report() const {
    return Execute({Launcher(), "analyze", recording(), "--format=json"}).out;
  }
};

TEST_F(GraphTiming, IsWholeForOneThatOnlyComputesAndTheTotalsAreTheSame) {
  const Words steps = {"graph=kmekk", "replay", "replay"};
  const auto has_totals = ::testing::ContainsRegex(R"("kernels": *6,[^}]*"memsets": *2)");
  EXPECT_EQ(OpsOf(steps), "GG");
  EXPECT_THAT(Report(), has_totals);
  const Trace trace = Read();
  EXPECT_EQ(trace.strings[trace.ops[0].name], "graph of 3 kernels");

  EXPECT_EQ(OpsOf(steps, {"--graph-nodes"}), "kmkkkmkk");
  EXPECT_THAT(Report(), has_totals);
  EXPECT_EQ(OpsOf(steps, {"--deep"}), "kmkkkmkk");
}

TEST_F(GraphTiming, IsByNodeForGoodOnceAGraphHasACopy) {
  EXPECT_EQ(OpsOf({"graph=kk", "replay", "graph=ck", "replay", "graph=kk", "replay"}), "Gckkk");
}

TEST_F(GraphTiming, IsNeverWholeAfterAGraphThatWasNot) {
  EXPECT_EQ(OpsOf({"graph=c", "replay", "graph=kk", "replay"}), "ckk");
  EXPECT_EQ(OpsOf({"unseen-graph=k", "replay", "graph=kk", "replay"}), "kkk");
}

TEST_F(GraphTiming, ChangesOnlyOnceOtherThreadsHaveLeftTheirLaunches) {
  EXPECT_EQ(OpsOf({"graph=k", "replay-slowly", "graph=ck", "replay", "release"}), "Gck");
}

TEST_F(GraphTiming, GivesUpOnALaunchThatWaitsForItAndChangesLater) {
  ASSERT_EQ(Record({"graph=k", "replay-until-released", "switch-node", "replay", "release",
                    "graph=ck", "replay"})
                .status,
            0);
  const Trace trace = Read();
  EXPECT_TRUE(trace.losses.Any());
  EXPECT_THAT(trace.notes, ::testing::Contains(::testing::HasSubstr("--graph-nodes")));
  EXPECT_EQ(CountOps(trace, OpKind::kCopy), 1);
}

TEST_F(GraphTiming, TakesAGraphWithoutKernelsForNoKernel) {
  EXPECT_EQ(OpsOf({"graph=e", "replay", "graph=mm", "replay"}), "G");
  EXPECT_EQ(CountOps(Read(), OpKind::kMemset), 1);
  EXPECT_THAT(Report(), ::testing::ContainsRegex(R"("kernels": *0,[^}]*"memsets": *2)"));
}

TEST_F(GraphTiming, SaysSoIfACopyWasHiddenAllTheSame) {
  ASSERT_EQ(Record({"graph=k", "unseen-graph=ck", "replay"}).status, 0);
  const Trace trace = Read();
  EXPECT_TRUE(trace.ops.empty());
  EXPECT_EQ(trace.losses[Loss::kMissingWork], 1);
  EXPECT_THAT(trace.notes, ::testing::Contains(::testing::HasSubstr("--graph-nodes")));
}

TEST_F(GraphTiming, IsByNodeOnceANodeMayBeDisabled) {
  EXPECT_EQ(OpsOf({"graph=kk", "replay", "switch-node", "replay"}), "Gkk");
}

TEST_F(GraphTiming, IsByNodeInAProgramThatCallsNcclEvenOutsideAWindow) {
  EXPECT_EQ(
      OpsOf({"work=1", "nccl", "graph=kk", "start", "replay", "stop"}, {"--capture-profiler"}),
      "kk");
}

TEST_F(GraphTiming, KeepsOnlyTheLaunchesInAWindow) {
  EXPECT_EQ(OpsOf({"graph=kk", "replay", "start", "replay", "replay", "stop", "replay", "start",
                   "replay", "stop", "replay"},
                  {"--capture-profiler"}),
            "GGG");
}

class LaunchLeak : public RecordedRun {
 protected:
  // What the user is told if the main thread launches kernels after these steps and a window.
  std::string WarningAfter(const Words& steps, int launches, const Words& options = {}) const {
    const Outcome outcome =
        Record(steps + Words{"start", "work=1", "stop", "launch=" + std::to_string(launches)},
               options + Words{"--capture-profiler", "--force"});
    EXPECT_EQ(outcome.status, 0);
    for (const std::string& note : Read().notes) {
      if (note.find("leaked") == std::string::npos) continue;
      EXPECT_THAT(outcome.err, ::testing::HasSubstr(note));
      return note;
    }
    EXPECT_THAT(outcome.err, ::testing::Not(::testing::HasSubstr("leaked")));
    return "";
  }
};

TEST_F(LaunchLeak, IsToldOnceItMatters) {
  EXPECT_EQ(WarningAfter({"graph=k"}, 10'000), "");
  EXPECT_THAT(WarningAfter({"graph=k"}, 1'000'000, {"--graph-nodes"}),
              ::testing::StartsWith("CUPTI has leaked about 32 MB"));
}

TEST_F(LaunchLeak, SpreadsToAThreadThatLaunchesAGraphOnlyIfThatIsTimedWhole) {
  const Words steps = {"graph-in-a-thread=k", "replay", "start", "replay", "stop"};
  EXPECT_NE(WarningAfter(steps, 1'000'000), "");
  EXPECT_EQ(WarningAfter(steps, 1'000'000, {"--graph-nodes"}), "");
}

TEST_F(LaunchLeak, IsNotInCupti12) {
  variables_.push_back("FAKE_CUPTI_VERSION=27");
  EXPECT_EQ(WarningAfter({"graph=k"}, 1'000'000), "");
}

}  // namespace
}  // namespace traceanalyze::testing
