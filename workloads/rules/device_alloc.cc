// A pipelined loop that allocates each chunk's device buffer and frees it, which waits for the GPU.
// The fixed form uses buffers allocated beforehand.

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class DeviceAlloc : public ChunkedProgram {
 public:
  using ChunkedProgram::ChunkedProgram;

  void Run() override {
    for (const Chunk& c : chunks()) {
      Word* buffer = c.device;
      if (!fixed()) Check(cudaMalloc(&buffer, c.bytes));  // Planted.
      Check(cudaMemcpyAsync(buffer, c.input, c.bytes, kToDevice, c.stream));
      Check(cudaLaunchKernelEx(Grid::WholeGpu(c.stream), Increment, buffer, c.words, c.work));
      Check(cudaMemcpyAsync(c.output, buffer, c.bytes, kToHost, c.stream));
      if (!fixed()) Check(cudaFree(buffer));  // Planted.
    }
    Check(cudaDeviceSynchronize());
  }
};

const Registration kDeviceAlloc({
    .name = "device-alloc",
    .summary = "cudaMalloc and cudaFree inside the loop",
    .make = Make<DeviceAlloc>,
    .rules = "device-alloc",
});

}  // namespace
}  // namespace traceanalyze::workloads
