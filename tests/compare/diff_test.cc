#include "compare/diff.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compare/runs.h"
#include "support/json_schema.h"
#include "support/program.h"
#include "support/sample_hazard.h"

namespace traceanalyze::testing {
namespace {

TEST(Diff, SetsThePredictedSavingBesideTheAchievedOneForAStep) {
  const Diff diff = Compare(SummaryOf({.pageable = true}), SummaryOf({.steps = 40}));
  EXPECT_THAT(diff.fixed_rules, ::testing::ElementsAre("pageable-copy"));
  // A step goes from 300 µs of host work and a 1,400 µs upload to the kernel's 600 µs.
  EXPECT_NEAR(diff.achieved_saving(), 1.1e6, 0.06e6);
  EXPECT_NEAR(diff.predicted_saving.value(), 1.1e6, 0.1e6);
  EXPECT_THAT(
      TextOf(DescribeDiff(diff)),
      ::testing::ContainsRegex("faster.*predicted saving was 1.*warning → none.*train.py:41"));
}

TEST(Diff, FollowsASiteThatMoved) {
  const Diff diff = Compare(SummaryOf({.pageable = true}),
                            SummaryOf({.pageable = true, .line = 7, .stream = 30}));
  EXPECT_THAT(diff.fixed_rules, ::testing::IsEmpty());
  EXPECT_THAT(diff.causes.at(0).sites, ::testing::IsEmpty());
}

TEST(Diff, AddsNoSavingsTogether) {
  const Summary before = SummaryOf({.pageable = true, .synchronizes = true});
  const Diff diff = Compare(before, SummaryOf({}));
  ASSERT_EQ(diff.fixed_rules.size(), 2);
  EXPECT_EQ(diff.predicted_saving,
            (before.values.at("duration_ns") - *before.fixed_duration) / before.steps);
}

TEST(Diff, GivesTheSameForATraceAndItsReport) {
  const ScratchFolder folder;
  const SampleRun faulty = {.pageable = true};
  const std::string after = folder.Write("after.json", SampleRun().Trace());
  const auto diff_from = [&](const std::string& before) {
    return RunTraceanalyze({"diff", folder.Write("before.json", before), after}).out;
  };
  EXPECT_THAT(diff_from(faulty.Trace()), ::testing::HasSubstr("Fixed: pageable-copy."));
  EXPECT_EQ(diff_from(faulty.Trace()), diff_from(CompactJson(ReportOf(faulty))));
}

TEST(Diff, IsDescribedByItsSchema) {
  const Diff diff =
      Compare(SummaryOf({.pageable = true}, {SampleHazard(HazardConfidence::kObserved)}),
              SummaryOf({.synchronizes = true}));
  EXPECT_EQ(diff.hazards.at(0).status, "gone");
  std::ostringstream out;
  WriteDiffJson(diff, out);
  ExpectDescribedBySchema(out.str(), "diff");
}

}  // namespace
}  // namespace traceanalyze::testing
