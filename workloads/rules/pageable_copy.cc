// A pipelined loop on pageable host memory. The fixed form pins it.

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class PageableCopy : public ChunkedProgram {
 public:
  explicit PageableCopy(const Settings& settings)
      : ChunkedProgram(settings, settings.fixed ? Plan{} : kPageable) {}

  void Run() override {
    for (const Chunk& c : chunks()) {
      Check(cudaMemcpyAsync(c.device, c.input, c.bytes, kToDevice, c.stream));  // Planted.
      Check(cudaLaunchKernelEx(Grid::WholeGpu(c.stream), Increment, c.device, c.words, c.work));
      Check(cudaMemcpyAsync(c.output, c.device, c.bytes, kToHost, c.stream));  // Planted.
    }
    Check(cudaDeviceSynchronize());
  }

 private:
  static constexpr Plan kPageable = {.input = HostMemory::kPageable,
                                     .output = HostMemory::kPageable};
};

const Registration kPageableCopy({
    .name = "pageable-copy",
    .summary = "Asynchronous copies from and to pageable memory",
    .make = Make<PageableCopy>,
    .rules = "pageable-copy",
});

}  // namespace
}  // namespace traceanalyze::workloads
