// What reports say about a real recording of 1,000 small copies, given a meter's figures.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "readers/read_trace.h"
#include "report/json/json.h"
#include "report/json/object.h"
#include "report/narrative/narrative.h"
#include "support/json_schema.h"
#include "support/program.h"

namespace traceanalyze::testing {
namespace {

Trace SmallCopies() {
  const std::filesystem::path folder =
      SourceRoot() / "tests/fixtures/workloads/small-copies.faulty";
  return ReadTrace({&folder, 1});
}

// The recorder takes that many hundredths of each copy, on the host and on the GPU.
Trace SmallCopiesMetered(Nanos hundredths) {
  Trace trace = SmallCopies();
  trace.processes.at(0).recording_cost = {
      .copy = {.call = {5000 - 50 * hundredths, 5000}, .work = {3000 - 30 * hundredths, 3000}}};
  return trace;
}

std::string OverheadAlert(const Trace& trace) {
  for (const Remark& alert : Alerts(MakeReport(trace, "timed", {}))) {
    if (alert.label == "Overhead") return alert.text;
  }
  return "";
}

TEST(UntracedReport, SaysHowMuchRecordingSlowedTheRunOnlyIfThatMatters) {
  EXPECT_THAT(OverheadAlert(SmallCopiesMetered(40)),
              ::testing::MatchesRegex("recording slowed this run by [0-9]+%, from an estimated "
                                      "[0-9.]+ ms untraced, and predictions are for the untraced "
                                      "program."));
  EXPECT_EQ(OverheadAlert(SmallCopiesMetered(2)), "");
}

TEST(UntracedReport, HasTheEstimateInJsonBesideTheObservedTime) {
  const Trace metered = SmallCopiesMetered(40);
  const Json report = ReportJson(MakeReport(metered, "timed", {}));
  const Json& untraced = report["untraced"];
  EXPECT_GT(untraced["slowdown"], 0.05);
  EXPECT_NEAR(untraced["duration_ns"].get<double>() * (1 + untraced["slowdown"].get<double>()),
              report["window"]["duration_ns"].get<double>(), 10);

  const Trace bare = SmallCopies();
  const Json as_before = ReportJson(MakeReport(bare, "timed", {}));
  EXPECT_TRUE(as_before["untraced"].is_null());
  EXPECT_EQ(as_before["totals"], report["totals"]);
  ExpectDescribedBySchema(report.dump(), "report");
}

}  // namespace
}  // namespace traceanalyze::testing
