// The second half of a loop uses a library's kernel, which the warm-up never launched, so the
// driver loads its module in the middle of the run. The fixed form warms it up too.

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class LazyLoading : public ChunkedProgram {
 public:
  explicit LazyLoading(const Settings& settings)
      : ChunkedProgram(settings,
                       {.uploads = false, .downloads = false, .work_nanos_per_byte = 0.8}) {}

  void WarmUp() override { Launch(/*uses_library=*/fixed()); }
  void Run() override { Launch(/*uses_library=*/true); }

 private:
  void Launch(bool uses_library) {
    for (const Chunk& c : chunks()) {
      const bool late = uses_library && c.index >= chunks().size() / 2;
      const auto kernel = late ? LibraryIncrement : Increment;
      const Grid grid = Grid::WholeGpu(c.stream);
      Check(cudaLaunchKernelEx(grid, kernel, c.device, c.words, c.work));  // Planted.
    }
    Check(cudaDeviceSynchronize());
  }
};

const Registration kLazyLoading({
    .name = "lazy-loading",
    .summary = "A module is loaded on first use, in the middle of the run",
    .make = Make<LazyLoading>,
    .defaults = {.size = 64 * kKiB, .streams = 1},
    .rules = "lazy-loading",
    .fresh_process = true,
});

}  // namespace
}  // namespace traceanalyze::workloads
