// Measured link rates, and the file that keeps them. docs/calibration.md describes the file.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trace/topology.h"

namespace traceanalyze {

struct GpuCalibration {
  std::string uuid;
  std::string name;
  LinkRates rates;
};

// At most one entry for each GPU.
using Calibration = std::vector<GpuCalibration>;

// Whatever their case, hyphens and "GPU-" prefix, on which sources disagree.
bool SameUuid(std::string_view a, std::string_view b);

// Reads what the workload program prints for --calibrate. Throws Error.
Calibration ParseMeasurements(std::string_view lines);

// `newer`, and then the GPUs that only `older` has: machines may share a home folder.
Calibration MergeCalibrations(Calibration newer, const Calibration& older);

// Throws Error, naming the file, if it is unreadable, damaged, newer or no calibration at all.
Calibration ReadCalibration(const std::filesystem::path& file);

// Throws Error.
void WriteCalibration(const std::filesystem::path& file, const Calibration& calibration);

// Under XDG_DATA_HOME, or else HOME. Nothing if neither names a folder.
std::optional<std::filesystem::path> DefaultCalibrationFile();

}  // namespace traceanalyze
