// A pipelined loop that waits for each chunk before it issues the next. The fixed form waits once.

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class HostSync : public ChunkedProgram {
 public:
  using ChunkedProgram::ChunkedProgram;

  void Run() override {
    for (const Chunk& c : chunks()) {
      Check(cudaMemcpyAsync(c.device, c.input, c.bytes, kToDevice, c.stream));
      Check(cudaLaunchKernelEx(Grid::WholeGpu(c.stream), Increment, c.device, c.words, c.work));
      Check(cudaMemcpyAsync(c.output, c.device, c.bytes, kToHost, c.stream));
      if (!fixed()) Check(cudaStreamSynchronize(c.stream));  // Planted.
    }
    Check(cudaDeviceSynchronize());
  }
};

const Registration kHostSync({
    .name = "host-sync",
    .summary = "A wait after every chunk starves the GPU",
    .make = Make<HostSync>,
    .rules = "host-sync",
});

}  // namespace
}  // namespace traceanalyze::workloads
