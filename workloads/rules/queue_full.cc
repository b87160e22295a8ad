// The host launches more kernels than a queue holds, and so is late for its own work, which could
// have run beside them. The fixed form does the same GPU work in fewer, larger launches.

#include <algorithm>

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class QueueFull : public ChunkedProgram {
 public:
  explicit QueueFull(const Settings& settings)
      : ChunkedProgram(settings, {.uploads = false, .downloads = false, .work_nanos_per_byte = 5}) {
  }

  void Run() override {
    const size_t chunks_per_launch = fixed() ? 64 : 1;
    for (size_t first = 0; first < chunks().size(); first += chunks_per_launch) {
      const Chunk& c = chunks()[first];
      const size_t n = std::min(chunks_per_launch, chunks().size() - first);
      const Grid grid = Grid::WholeGpu(c.stream);
      Check(cudaLaunchKernelEx(grid, Increment, c.device, n * c.words, n * c.work));  // Planted.
    }
    WorkOnHost(chunks().size() * chunks().front().work * 3 / 4);
    Check(cudaDeviceSynchronize());
  }
};

const Registration kQueueFull({
    .name = "queue-full",
    .summary = "A full launch queue holds a host that has work to do",
    .make = Make<QueueFull>,
    .defaults = {.size = 4 * kKiB, .chunks = 3072, .streams = 1},
    .rules = "queue-full",
});

}  // namespace
}  // namespace traceanalyze::workloads
