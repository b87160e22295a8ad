// Pinned, asynchronous copies and kernels that take turns in one stream. The fixed form deals the
// chunks out to several.

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class SingleStream : public ChunkedProgram {
 public:
  using ChunkedProgram::ChunkedProgram;

  void Run() override {
    for (const Chunk& c : chunks()) {
      cudaStream_t stream = fixed() ? c.stream : chunks().front().stream;
      Check(cudaMemcpyAsync(c.device, c.input, c.bytes, kToDevice, stream));  // Planted.
      Check(cudaLaunchKernelEx(Grid::WholeGpu(stream), Increment, c.device, c.words, c.work));
      Check(cudaMemcpyAsync(c.output, c.device, c.bytes, kToHost, stream));  // Planted.
    }
    Check(cudaDeviceSynchronize());
  }
};

const Registration kSingleStream({
    .name = "single-stream",
    .summary = "Copies and kernels take turns in one stream",
    .make = Make<SingleStream>,
    .rules = "single-stream",
});

}  // namespace
}  // namespace traceanalyze::workloads
