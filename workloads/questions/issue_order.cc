// Does the order of issue decide whether uploads overlap downloads? The faulty form issues depth
// first: a chunk's upload, kernel and download, then the next chunk's. The fixed form issues
// breadth first, which matters only where both directions share one engine's queue.

#include <algorithm>
#include <span>

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class IssueOrder : public ChunkedProgram {
 public:
  using ChunkedProgram::ChunkedProgram;

  void Run() override {
    const size_t wave_size = fixed() ? stream_count() : 1;
    for (size_t first = 0; first < chunks().size(); first += wave_size) {
      const std::span wave(&chunks()[first], std::min(wave_size, chunks().size() - first));
      for (const Chunk& c : wave) {
        Check(cudaMemcpyAsync(c.device, c.input, c.bytes, kToDevice, c.stream));
      }
      for (const Chunk& c : wave) {
        Check(cudaLaunchKernelEx(Grid::WholeGpu(c.stream), Increment, c.device, c.words, c.work));
      }
      for (const Chunk& c : wave) {
        Check(cudaMemcpyAsync(c.output, c.device, c.bytes, kToHost, c.stream));
      }
    }
    Check(cudaDeviceSynchronize());
  }
};

const Registration kIssueOrder({
    .name = "issue-order",
    .summary = "Does it matter whether chunks are issued depth first or breadth first?",
    .make = Make<IssueOrder>,
    .defaults = {.size = 32 * kMiB, .chunks = 4},
});

}  // namespace
}  // namespace traceanalyze::workloads
