// Runs a copy of traceanalyze whose workload program is a shell script.

#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <vector>

#include "calibration/calibration.h"
#include "samples.h"
#include "support/program.h"
#include "support/scratch_folder.h"

namespace traceanalyze::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;

class CalibrateCommand : public ::testing::Test {
 protected:
  CalibrateCommand() {
    fs::create_directories(root_.path() / "bin");
    fs::create_directories(root_.path() / "libexec/traceanalyze");
    fs::copy_file(BuildRoot() / "bin/traceanalyze", root_.path() / "bin/traceanalyze");
  }

  void InstallScript(const std::string& script) {
    const fs::path program = root_.Write("libexec/traceanalyze/workload", "#!/bin/sh\n" + script);
    fs::permissions(program, fs::perms::owner_all);
  }
  void InstallGpu() {
    InstallScript("printf '" + kFastGpu.uuid + R"(\tH100\t4e10\t5e10\t0.5\t0.9\t1500\t1800\n')");
  }
  Outcome Calibrate(const std::vector<std::string>& options = {}) {
    std::vector<std::string> command = {"env", "XDG_DATA_HOME=relative",
                                        "HOME=" + root_.path().string(),
                                        root_.path() / "bin/traceanalyze", "calibrate"};
    command.insert(command.end(), options.begin(), options.end());
    return RunProgram(command);
  }

  ScratchFolder root_;
  fs::path default_file_ = root_.path() / ".local/share/traceanalyze/calibration.json";
};

TEST_F(CalibrateCommand, PrintsAndSavesWhatItMeasured) {
  InstallGpu();
  const Outcome outcome = Calibrate();
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex("upload +40.* GB/s +20.* GB/s +1.5"));
  EXPECT_EQ(ReadCalibration(default_file_).at(0).rates.bytes_per_second[1], 5e10);
}

TEST_F(CalibrateCommand, ReplacesItsOwnGpusAndKeepsTheOthers) {
  InstallGpu();
  const fs::path file = root_.path() / "cluster.json";
  WriteCalibration(file, {kSlowGpu, kFastGpu});
  ASSERT_EQ(Calibrate({"-o", file}).status, 0);
  const Calibration saved = ReadCalibration(file);
  ASSERT_EQ(saved.size(), 2u);
  EXPECT_EQ(saved[0].rates.bytes_per_second[0], 4e10);
  EXPECT_EQ(saved[1].uuid, kSlowGpu.uuid);
}

TEST_F(CalibrateCommand, NeverReplacesAnotherKindOfFile) {
  InstallGpu();
  const fs::path file = root_.Write("notes.txt", "precious");
  const Outcome outcome = Calibrate({"-o", file});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("notes.txt is not a calibration"));
  EXPECT_EQ(ReadFile(file), "precious");
}

TEST_F(CalibrateCommand, PassesOnTheProgramsOneComplaint) {
  InstallScript("echo no usable GPU >&2; exit 125");
  const Outcome outcome = Calibrate();
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(outcome.err, "no usable GPU\n");
  EXPECT_FALSE(fs::exists(default_file_));
}

TEST_F(CalibrateCommand, ExplainsABuildWithoutCuda) {
  const Outcome outcome = Calibrate();
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("no workload program"), HasSubstr("CUDA Toolkit")));
}

}  // namespace
}  // namespace traceanalyze::testing
