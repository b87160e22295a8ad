#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"

namespace traceanalyze {

struct DriverState {
  std::string cuda_release;       // The newest that it supports: "13.0". Empty with no driver.
  std::vector<std::string> gpus;  // The names of those that CUDA can use.
  std::optional<Error> problem;   // Why there are none.
};

// Loads and starts the NVIDIA driver in this process, but makes no context on any GPU.
DriverState ProbeDriver();

}  // namespace traceanalyze
