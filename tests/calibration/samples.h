#pragma once

#include <string>

#include "base/error.h"
#include "calibration/calibration.h"

namespace traceanalyze::testing {

inline const GpuCalibration kFastGpu = {"GPU-0a1b2c3d-0000-1111-2222-333344445555",
                                        "NVIDIA H100",
                                        {{55e9, 54e9}, {0.875, 0.9}, {1500, 1800}}};
inline const GpuCalibration kSlowGpu = {"GPU-ffffffff-0000-1111-2222-333344445555",
                                        "Tesla T4",
                                        {{12e9, 13e9}, {0.8, 0.75}, {2000, 2100}}};

// The cause of the unusable-input Error that `attempt` throws.
template <typename Attempt>
std::string RefusalOf(Attempt attempt) {
  try {
    attempt();
  } catch (const Error& error) {
    return error.code() == ExitCode::kUnusableInput ? error.what() : "another kind of error";
  }
  return "accepted";
}

}  // namespace traceanalyze::testing
