// The host decodes a chunk, uploads it and launches a kernel, all in the default stream. A
// synchronous upload keeps it from decoding the next. The fixed form makes the upload asynchronous.

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class BlockingCopy : public ChunkedProgram {
 public:
  explicit BlockingCopy(const Settings& settings)
      : ChunkedProgram(settings, {.downloads = false, .work_nanos_per_byte = 0.004}) {}

  void Run() override {
    for (const Chunk& c : chunks()) {
      WorkOnHost(10 * c.work);
      if (fixed()) {
        Check(cudaMemcpyAsync(c.device, c.input, c.bytes, kToDevice));
      } else {
        Check(cudaMemcpy(c.device, c.input, c.bytes, kToDevice));  // Planted.
      }
      Check(cudaLaunchKernelEx(Grid::WholeGpu(nullptr), Increment, c.device, c.words, c.work));
    }
    Check(cudaDeviceSynchronize());
  }
};

const Registration kBlockingCopy({
    .name = "blocking-copy",
    .summary = "cudaMemcpy holds a host that has work to do",
    .make = Make<BlockingCopy>,
    .defaults = {.streams = 1},
    .rules = "blocking-copy",
});

}  // namespace
}  // namespace traceanalyze::workloads
