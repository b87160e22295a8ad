// A pipelined loop that pins each chunk's input and unpins it, which waits for the GPU. The fixed
// form pins it all beforehand.

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class HostPinning : public ChunkedProgram {
 public:
  explicit HostPinning(const Settings& settings)
      : ChunkedProgram(
            settings, {.input = settings.fixed ? HostMemory::kRegistered : HostMemory::kPageable}) {
  }

  void Run() override {
    for (const Chunk& c : chunks()) {
      if (!fixed()) Check(cudaHostRegister(c.input, c.bytes, 0));  // Planted.
      Check(cudaMemcpyAsync(c.device, c.input, c.bytes, kToDevice, c.stream));
      Check(cudaLaunchKernelEx(Grid::WholeGpu(c.stream), Increment, c.device, c.words, c.work));
      Check(cudaMemcpyAsync(c.output, c.device, c.bytes, kToHost, c.stream));
      if (!fixed()) Check(cudaHostUnregister(c.input));  // Planted.
    }
    Check(cudaDeviceSynchronize());
  }
};

const Registration kHostPinning({
    .name = "host-pinning",
    .summary = "cudaHostRegister and cudaHostUnregister inside the loop",
    .make = Make<HostPinning>,
    .rules = "host-pinning",
});

}  // namespace
}  // namespace traceanalyze::workloads
