#include <absl/strings/str_format.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <system_error>

#include "base/error.h"
#include "base/output.h"
#include "base/text.h"
#include "base/units.h"
#include "calibration/calibration.h"
#include "cli/commands.h"
#include "cli/workload_program.h"

namespace traceanalyze {
namespace {

std::filesystem::path PrepareDefaultCalibrationFile() {
  const std::optional<std::filesystem::path> file = DefaultCalibrationFile();
  if (!file) {
    throw Error(ExitCode::kUsage, "there is no default place for a calibration",
                "Set HOME or XDG_DATA_HOME, or name a file with -o.");
  }
  std::error_code reported_on_writing;
  std::filesystem::create_directories(file->parent_path(), reported_on_writing);
  return *file;
}

Calibration ReadCalibrationIfAny(const std::filesystem::path& file) {
  std::error_code error;
  const bool exists =
      std::filesystem::is_regular_file(file, error) && !std::filesystem::is_empty(file, error);
  return exists ? ReadCalibration(file) : Calibration();
}

void PrintGpuRates(const GpuCalibration& gpu, std::ostream& out) {
  constexpr char kRow[] = "  %-9s %11s %17s %10s\n";
  out << Printable(gpu.name + " (" + gpu.uuid + ")") << "\n"
      << absl::StrFormat(kRow, "", "alone", "both directions", "per copy");
  for (const int d : {0, 1}) {
    const double rate = gpu.rates.bytes_per_second[d];
    out << absl::StrFormat(kRow, d == 0 ? "upload" : "download", FormatRate(rate),
                           FormatRate(rate * gpu.rates.two_way_share[d]),
                           FormatDuration(gpu.rates.copy_cost[d]));
  }
  out << "\n";
}

int Calibrate(const std::optional<std::string>& output) {
  const std::filesystem::path file =
      output ? std::filesystem::path(*output) : PrepareDefaultCalibrationFile();
  RequireWritable(file);
  ReadCalibrationIfAny(file);  // Refuses, before measuring, to replace what it cannot read.

  const std::optional<std::string> lines = AskWorkloadProgram("--calibrate");
  if (!lines) return static_cast<int>(ExitCode::kUnusableInput);
  const Calibration measured = ParseMeasurements(*lines);
  // Read again, as another machine may have added its GPUs meanwhile.
  WriteCalibration(file, MergeCalibrations(measured, ReadCalibrationIfAny(file)));

  WriteStandardOutput([&](std::ostream& out) {
    for (const GpuCalibration& gpu : measured) PrintGpuRates(gpu, out);
    out << "Saved in " << Printable(file.string()) << "\n"
        << (output ? "Use it with traceanalyze analyze --calibration FILE.\n"
                   : "From now on, run and record store it in their recordings.\n");
  });
  return 0;
}

}  // namespace

Command CalibrateCommand() {
  const auto output = std::make_shared<std::optional<std::string>>();
  return {.name = "calibrate",
          .summary = "Measure this machine's link rates, which sharpen predicted savings",
          .options = {{"-o,--output", "FILE", "Save here, not where run and record look",
                       output.get()}},
          .run = [output] { return Calibrate(*output); }};
}

}  // namespace traceanalyze
