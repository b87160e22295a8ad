// Each chunk needs a kernel of its own, which the warm-up never launched, so the driver loads it
// in the middle of the run. The fixed form warms every kernel up.

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class LazyLoading : public ChunkedProgram {
 public:
  explicit LazyLoading(const Settings& settings)
      : ChunkedProgram(settings,
                       {.uploads = false, .downloads = false, .work_nanos_per_byte = 0.15}) {}

  void WarmUp() override { Launch(fixed() ? kIncrementVariants : 1); }
  void Run() override { Launch(kIncrementVariants); }

 private:
  void Launch(size_t distinct_kernels) {
    for (const Chunk& c : chunks()) {
      const IncrementKernel kernel = IncrementVariant(c.index % distinct_kernels);
      const Grid grid = Grid::WholeGpu(c.stream);
      Check(cudaLaunchKernelEx(grid, kernel, c.device, c.words, c.work));  // Planted.
    }
    Check(cudaDeviceSynchronize());
  }
};

const Registration kLazyLoading({
    .name = "lazy-loading",
    .summary = "Kernels are loaded on first use, in the middle of the run",
    .make = Make<LazyLoading>,
    .defaults = {.size = 64 * kKiB, .chunks = kIncrementVariants, .streams = 1},
    .rules = "lazy-loading",
    .fresh_process = true,
});

}  // namespace
}  // namespace traceanalyze::workloads
