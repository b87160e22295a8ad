// More streams than hardware queues, each given two small kernels depth first. A stream's second
// kernel then holds up the next stream in its queue. The fixed form asks for more queues.

#include <cstdlib>

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class QueueAliasing : public ChunkedProgram {
 public:
  explicit QueueAliasing(const Settings& settings)
      : ChunkedProgram(settings,
                       {.uploads = false, .downloads = false, .work_nanos_per_byte = 32}) {}

  void Run() override {
    for (const Chunk& c : chunks()) {
      const Grid grid = Grid::OneBlock(c.stream);
      for (Word pass = 0; pass < Added(); ++pass) {
        Check(cudaLaunchKernelEx(grid, Increment, c.device, c.words, c.work));  // Planted.
      }
    }
    Check(cudaDeviceSynchronize());
  }

  static void SetConnections(const Settings& settings) {
    if (settings.fixed) setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", /*overwrite=*/1);
  }

 private:
  Word Added() const override { return 2; }
};

const Registration kQueueAliasing({
    .name = "queue-aliasing",
    .summary = "More streams than hardware queues",
    .make = Make<QueueAliasing>,
    .defaults = {.size = 64 * kKiB, .chunks = 24, .streams = 24},
    .rules = "queue-aliasing",
    .fresh_process = true,
    .before_cuda = QueueAliasing::SetConnections,
});

}  // namespace
}  // namespace traceanalyze::workloads
