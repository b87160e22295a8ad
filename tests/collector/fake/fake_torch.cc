// The one function of libtorch_cpu.so that the collector looks for.
#include <cstdlib>

namespace torch::profiler::impl {

int profilerType() { return std::atoi(std::getenv("FAKE_TORCH_PROFILER")); }

}  // namespace torch::profiler::impl
