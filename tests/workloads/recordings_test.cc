// Replays real recordings of the workloads. tests/fixtures/workloads/README.md says how they were
// made. Expected totals follow from each workload's source, not from any report.

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "base/units.h"
#include "support/program.h"
#include "support/scratch_folder.h"

namespace traceanalyze::testing {
namespace {

using nlohmann::json;
using ::testing::Each;
using ::testing::IsEmpty;
using Names = std::vector<std::string>;

std::filesystem::path Fixture(const std::string& name) {
  return SourceRoot() / "tests/fixtures/workloads" / name;
}

json ReportOn(const std::filesystem::path& recording, const Names& options = {}) {
  Names arguments = {"analyze", recording, "--range", "timed", "--format", "json"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  const Outcome outcome = RunTraceanalyze(arguments);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return json::parse(outcome.out);
}

Names WarningsOf(const json& report) {
  Names rules;
  for (const json& finding : report.at("findings")) {
    if (finding.at("severity") == "warning") rules.push_back(finding.at("rule"));
  }
  return rules;
}

Names HazardsOf(const json& report) {
  Names rules;
  for (const json& hazard : report.at("hazards")) rules.push_back(hazard.at("rule"));
  return rules;
}

void ExpectExplained(const json& report) {
  const double window = report.at("window").at("duration_ns");
  EXPECT_EQ(report.at("complete"), true);
  EXPECT_LE(report.at("critical_path").at("unexplained_ns").get<double>(), 0.05 * window);
  EXPECT_NEAR(report.at("replay").at("duration_ns").get<double>(), window, 0.02 * window);
}

// What a workload's faulty form does in its timed part.
struct Planted {
  std::string workload;
  Names rules;
  uint64_t uploads = 0;
  uint64_t downloads = 0;
  uint64_t kernels = 0;
  uint64_t upload_bytes = 0;
};

std::ostream& operator<<(std::ostream& out, const Planted& planted) {
  return out << planted.workload;
}

class RecordedPair : public ::testing::TestWithParam<Planted> {};

TEST_P(RecordedPair, FaultyFormHasExactTotalsAndWarnsOfItsFaultFirst) {
  const Planted& planted = GetParam();
  const json report = ReportOn(Fixture(planted.workload + ".faulty"));
  const json& totals = report.at("totals");
  EXPECT_EQ(totals.at("copies").at("h2d").at("count"), planted.uploads);
  EXPECT_EQ(totals.at("copies").at("h2d").at("bytes"), planted.upload_bytes);
  EXPECT_EQ(totals.at("copies").at("d2h").at("count"), planted.downloads);
  EXPECT_EQ(totals.at("kernels"), planted.kernels);
  ExpectExplained(report);
  EXPECT_THAT(HazardsOf(report), IsEmpty());
  if (planted.rules.empty()) return;

  Names first = WarningsOf(report);
  first.resize(planted.rules.size());
  ASSERT_THAT(first, ::testing::UnorderedElementsAreArray(planted.rules));
  std::string source = planted.workload + ".cc";
  std::ranges::replace(source, '-', '_');
  const std::string file = report.at("findings").at(0).at("sites").at(0).at("file");
  EXPECT_THAT(file, ::testing::EndsWith(source));
}

TEST_P(RecordedPair, FixedFormIsQuiet) {
  const json report = ReportOn(Fixture(GetParam().workload + ".fixed"));
  ExpectExplained(report);
  EXPECT_THAT(WarningsOf(report), IsEmpty());
  EXPECT_THAT(HazardsOf(report), IsEmpty());
}

json ReportOnWholeRun(const std::filesystem::path& recording) {
  const Outcome outcome = RunTraceanalyze({"analyze", recording, "--format", "json"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return json::parse(outcome.out);
}

// The whole run also has a warm-up, and prepares and verifies its data.
TEST_P(RecordedPair, OnlyFaultyFormWarnsOfItsFaultWithoutARange) {
  const Names faulty = WarningsOf(ReportOnWholeRun(Fixture(GetParam().workload + ".faulty")));
  const json fixed = ReportOnWholeRun(Fixture(GetParam().workload + ".fixed"));
  ExpectExplained(fixed);
  for (const std::string& rule : GetParam().rules) {
    EXPECT_THAT(faulty, ::testing::Contains(rule));
    EXPECT_THAT(WarningsOf(fixed), Each(::testing::Ne(rule)));
  }
}

const Planted kPlanted[] = {
    {"async-pageable", {"pageable-copy"}, 8, 8, 8, 64 * kMiB},
    {"graph-pageable", {"pageable-copy"}, 16, 16, 16, 128 * kMiB},
    {"issue-order", {}, 4, 4, 4, 128 * kMiB},
    {"pipeline", {"buffer-reuse"}, 16, 16, 16, 128 * kMiB},
    {"blocking-copy", {"blocking-copy"}, 16, 0, 16, 128 * kMiB},
    {"device-alloc", {"device-alloc"}, 16, 16, 16, 128 * kMiB},
    {"engine-queueing", {"engine-queueing"}, 12, 0, 6, 6 * (96 * kMiB + 256 * kKiB)},
    {"graph-relaunch", {"single-stream"}, 16, 0, 16, 128 * kMiB},
    {"host-function", {"host-function"}, 0, 0, 16, 0},
    {"host-pinning", {"host-pinning"}, 16, 16, 16, 128 * kMiB},
    {"host-sync", {"host-sync"}, 16, 16, 16, 128 * kMiB},
    {"lazy-loading", {"lazy-loading"}, 0, 0, 16, 0},
    {"legacy-stream", {"legacy-stream"}, 16, 16, 16, 128 * kMiB},
    {"mapped-access", {"mapped-access"}, 0, 0, 16, 0},
    {"masked-faults", {"blocking-copy", "single-stream"}, 16, 16, 16, 128 * kMiB},
    {"pageable-copy", {"pageable-copy"}, 16, 16, 16, 128 * kMiB},
    {"queue-aliasing", {"queue-aliasing"}, 0, 0, 48, 0},
    {"queue-full", {"queue-full"}, 0, 0, 3072, 0},
    {"repeated-upload", {"repeated-upload"}, 16, 0, 16, 128 * kMiB},
    {"round-trip", {"round-trip"}, 16, 16, 32, 128 * kMiB},
    {"single-stream", {"single-stream"}, 16, 16, 16, 128 * kMiB},
    {"slow-copy", {"slow-copy"}, 16, 8, 8, 32 * kMiB},
    {"small-copies", {"small-copies"}, 1000, 0, 1, 8000 * kKiB},
    {"tiny-download", {"pageable-copy"}, 0, 1, 16, 0},
};
INSTANTIATE_TEST_SUITE_P(Workloads, RecordedPair, ::testing::ValuesIn(kPlanted));

TEST(RecordedPredictions, AreCloseToTheMeasuredTimesOfTheFixedForms) {
  const Outcome scored = RunProgram({"python3", "-B", SourceRoot() / "bench/accuracy/score.py",
                                     "--tree", BuildRoot(), Fixture("")});
  EXPECT_EQ(scored.err, "");
  EXPECT_THAT(scored.out, ::testing::ContainsRegex("error, median [|][^|]*[|][^|]*[|] met"));
  EXPECT_THAT(scored.out, ::testing::ContainsRegex("error, worst [|][^|]*[|][^|]*[|] met"));
}

TEST(RecordedRaces, AreFoundInTheFaultyFormsOnly) {
  const std::pair<std::string, std::string> races[] = {
      {"staged-upload.faulty", "staged-upload-race"},
      {"staged-upload.256M-deep", "staged-upload-race"},
      {"async-pageable.faulty-deep", "unordered-access"},
      {"early-read.faulty-deep", "early-read"},
      {"reload-race.faulty-deep", "unordered-access"},
      {"refill-race.faulty-deep", "source-overwritten"}};
  for (const auto& [recording, hazard] : races) {
    const Names found = HazardsOf(ReportOn(Fixture(recording)));
    EXPECT_FALSE(found.empty()) << recording;
    EXPECT_THAT(found, Each(hazard)) << recording;
  }
  for (const char* recording :
       {"staged-upload.fixed", "staged-upload.fixed-deep", "async-pageable.fixed-deep",
        "early-read.fixed-deep", "reload-race.fixed-deep", "refill-race.fixed-deep"}) {
    EXPECT_THAT(HazardsOf(ReportOn(Fixture(recording))), IsEmpty()) << recording;
  }
}

TEST(RecordedCalibration, IsTheReferenceOnlyWhereStoredOrNamed) {
  const auto source = [](const json& report) -> std::string {
    return report.at("devices").at(0).at("reference").at("source");
  };
  const ScratchFolder bare;
  std::filesystem::path calibration;
  for (const auto& entry : std::filesystem::directory_iterator(Fixture("pageable-copy.faulty"))) {
    if (entry.path().extension() == ".calibration") {
      calibration = entry;
    } else {
      std::filesystem::copy(entry, bare.path());
    }
  }
  EXPECT_EQ(source(ReportOn(Fixture("pageable-copy.faulty"))), "calibration");
  EXPECT_NE(source(ReportOn(bare.path())), "calibration");
  EXPECT_EQ(source(ReportOn(bare.path(), {"--calibration", calibration})), "calibration");

  const Outcome refused = RunTraceanalyze({"analyze", bare.path(), "--calibration",
                                           SourceRoot() / "tests/fixtures/calibration-v1.json"});
  EXPECT_EQ(refused.status, 3);
  EXPECT_THAT(refused.err, ::testing::ContainsRegex("calibration-v1.json.*Example GPU.*H200"));
}

}  // namespace
}  // namespace traceanalyze::testing
