#include "calibration/calibration.h"

#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include <string>

#include "samples.h"
#include "support/program.h"
#include "support/scratch_folder.h"

namespace traceanalyze::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class CalibrationFile : public ::testing::Test {
 protected:
  CalibrationFile() {
    WriteCalibration(file_, {kFastGpu, kSlowGpu});
    text_ = ReadFile(file_);
  }

  Calibration ReadText(const std::string& text) {
    return ReadCalibration(folder_.Write("edited.json", text));
  }
  std::string RefusalOfText(const std::string& text) {
    return RefusalOf([&] { ReadText(text); });
  }
  std::string Edited(const std::string& from, const std::string& to) const {
    return absl::StrReplaceAll(text_, {{from, to}});
  }

  ScratchFolder folder_;
  std::filesystem::path file_ = folder_.path() / "rates.json";
  std::string text_;
};

TEST_F(CalibrationFile, KeepsEveryValue) {
  const Calibration read = ReadCalibration(file_);
  ASSERT_EQ(read.size(), 2u);
  EXPECT_EQ(read[0].uuid, kFastGpu.uuid);
  EXPECT_EQ(read[1].name, "Tesla T4");
  EXPECT_THAT(read[0].rates.bytes_per_second, ElementsAre(55e9, 54e9));
  EXPECT_THAT(read[0].rates.two_way_share, ElementsAre(0.875, 0.9));
  EXPECT_THAT(read[0].rates.copy_cost, ElementsAre(1500, 1800));
}

TEST_F(CalibrationFile, ReadsVersionOne) {
  const Calibration read = ReadCalibration(SourceRoot() / "tests/fixtures/calibration-v1.json");
  ASSERT_EQ(read.size(), 1u);
  EXPECT_THAT(read[0].rates.bytes_per_second, ElementsAre(55e9, 54e9));
}

TEST_F(CalibrationFile, SurvivesEditorsAndTransfers) {
  EXPECT_EQ(ReadText("\xEF\xBB\xBF" + Edited("\n", "\r\n")).size(), 2u);
  EXPECT_EQ(ReadText(Edited("\n", "")).size(), 2u);
  EXPECT_EQ(ReadText(Edited("55000000000", "5.5e10"))[0].rates.bytes_per_second[0], 55e9);
}

TEST_F(CalibrationFile, RefusesAChangedValueByName) {
  EXPECT_THAT(RefusalOfText(Edited("55000000000", "56000000000")),
              AllOf(HasSubstr("edited.json"), HasSubstr("checksum")));
  EXPECT_THAT(RefusalOfText(Edited("T4", "T5")), HasSubstr("checksum"));
  EXPECT_THAT(RefusalOfText(Edited("0.875", "1e300")), HasSubstr("impossible"));
  EXPECT_THAT(RefusalOfText(Edited("1500", "\"1500\"")), HasSubstr("wrong type"));
}

TEST_F(CalibrationFile, RefusesEveryCutAndEveryFlippedBit) {
  for (size_t i = 0; i + 1 < text_.size(); i += 3) {
    ASSERT_THAT(RefusalOfText(text_.substr(0, i)), HasSubstr("edited.json")) << "cut at " << i;
    std::string flipped = text_;
    flipped[i] ^= 1;
    ASSERT_THAT(RefusalOfText(flipped), HasSubstr("edited.json")) << "flip at " << i;
  }
}

TEST_F(CalibrationFile, NamesBothVersionsOfANewerFile) {
  EXPECT_THAT(RefusalOfText(Edited("\"version\": 1", "\"version\": 2")),
              HasSubstr("has version 2, and this traceanalyze reads version 1"));
}

TEST_F(CalibrationFile, RefusesOtherFiles) {
  for (const std::string& text : {std::string("{\"traceEvents\": []}"), std::string("hello"),
                                  std::string(100'000, '['), std::string(5 << 20, ' ')}) {
    EXPECT_THAT(RefusalOfText(text), HasSubstr("edited.json is not a calibration"));
  }
  EXPECT_THAT(RefusalOf([&] { ReadCalibration(folder_.path() / "no"); }),
              HasSubstr("No such file"));
  EXPECT_THAT(RefusalOf([&] { ReadCalibration(folder_.path()); }), HasSubstr("Is a directory"));
}

TEST(Measurements, AreReadAsUploadAndDownloadPairs) {
  const Calibration read = ParseMeasurements("GPU-1\tA B\t5.5e+10\t5.4e+10\t0.8\t0.9\t1500.4\t0\n");
  ASSERT_EQ(read.size(), 1u);
  EXPECT_EQ(read[0].name, "A B");
  EXPECT_THAT(read[0].rates.bytes_per_second, ElementsAre(55e9, 54e9));
  EXPECT_THAT(read[0].rates.two_way_share, ElementsAre(0.8, 0.9));
  EXPECT_THAT(read[0].rates.copy_cost, ElementsAre(1500, 0));
}

TEST(Measurements, MustMakeSense) {
  for (const char* lines :
       {"GPU-1\tA\t-5e10\t5e10\t1\t1\t0\t0", "GPU-1\tA\tnan\t5e10\t1\t1\t0\t0", "GPU-1\tA\t5e10"}) {
    EXPECT_THAT(RefusalOf([&] { ParseMeasurements(lines); }), HasSubstr("makes no sense"));
  }
  EXPECT_EQ(RefusalOf([] { ParseMeasurements(""); }), "no GPU was measured");
}

}  // namespace
}  // namespace traceanalyze::testing
