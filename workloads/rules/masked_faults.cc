// Synchronous copies and their kernels, all in the default stream. Asynchronous copies would still
// take turns, and more streams would still wait for the host: the fixed form needs both.

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class MaskedFaults : public ChunkedProgram {
 public:
  using ChunkedProgram::ChunkedProgram;

  void Run() override {
    for (const Chunk& c : chunks()) {
      if (fixed()) {
        Check(cudaMemcpyAsync(c.device, c.input, c.bytes, kToDevice, c.stream));
        Check(cudaLaunchKernelEx(Grid::WholeGpu(c.stream), Increment, c.device, c.words, c.work));
        Check(cudaMemcpyAsync(c.output, c.device, c.bytes, kToHost, c.stream));
      } else {
        Check(cudaMemcpy(c.device, c.input, c.bytes, kToDevice));  // Planted.
        Check(cudaLaunchKernelEx(Grid::WholeGpu(nullptr), Increment, c.device, c.words, c.work));
        Check(cudaMemcpy(c.output, c.device, c.bytes, kToHost));  // Planted.
      }
    }
    Check(cudaDeviceSynchronize());
  }
};

const Registration kMaskedFaults({
    .name = "masked-faults",
    .summary = "Blocking copies in one stream: neither fix helps alone",
    .make = Make<MaskedFaults>,
    .rules = "blocking-copy,single-stream",
});

}  // namespace
}  // namespace traceanalyze::workloads
