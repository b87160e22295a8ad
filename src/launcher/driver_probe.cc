#include "launcher/driver_probe.h"

#include <absl/strings/str_format.h>
#include <dlfcn.h>

#include <array>
#include <cstdlib>

namespace traceanalyze {
namespace {

// The analyzer builds without CUDA's headers. These values are part of the driver's interface.
constexpr int kDriverSuccess = 0;
constexpr int kDriverIsStub = 34;
constexpr int kDriverHasNoDevice = 100;
constexpr int kDriverLacksFunction = 500;

template <typename... Arguments>
int CallDriver(void* driver, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name));
  return function != nullptr ? function(arguments...) : kDriverLacksFunction;
}

Error DriverProblem(void* driver, int result) {
  if (result == kDriverIsStub) {
    return {ExitCode::kLauncherFailed, "libcuda.so.1 is the CUDA Toolkit's stub, not a driver",
            "Take the toolkit's stubs folder out of LD_LIBRARY_PATH."};
  }
  if (result == kDriverSuccess || result == kDriverHasNoDevice) {
    return {ExitCode::kLauncherFailed, "the NVIDIA driver finds no GPU",
            std::getenv("CUDA_VISIBLE_DEVICES") != nullptr
                ? "Check CUDA_VISIBLE_DEVICES, which is set."
                : "Check that nvidia-smi lists one. Start a container with --gpus all."};
  }
  const char* name = "an unknown error";
  CallDriver(driver, "cuGetErrorName", result, &name);
  return {ExitCode::kLauncherFailed,
          absl::StrFormat("the NVIDIA driver does not start (%s)", name != nullptr ? name : "?"),
          "Check that nvidia-smi works. A driver that was upgraded needs a restart."};
}

}  // namespace

DriverState ProbeDriver() {
  DriverState state;
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  if (driver == nullptr) {
    state.problem.emplace(ExitCode::kLauncherFailed,
                          "this machine has no NVIDIA driver (libcuda.so.1)",
                          "Record on a machine with a GPU; traceanalyze analyze works anywhere. "
                          "Start a container with --gpus all.");
    return state;
  }
  int version = 0;
  CallDriver(driver, "cuDriverGetVersion", &version);
  state.cuda_release = absl::StrFormat("%d.%d", version / 1000, version % 1000 / 10);

  int count = 0;
  int result = CallDriver(driver, "cuInit", 0U);
  if (result == kDriverSuccess) result = CallDriver(driver, "cuDeviceGetCount", &count);
  for (int device = 0; device < count; ++device) {
    std::array<char, 256> name = {};
    CallDriver(driver, "cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
    state.gpus.emplace_back(name.data());
  }
  if (state.gpus.empty()) state.problem = DriverProblem(driver, result);
  return state;
}

}  // namespace traceanalyze
