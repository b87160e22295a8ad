// A kernel's input goes up in a thousand small pieces that lie side by side. The fixed form copies
// them at once.

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class SmallCopies : public ChunkedProgram {
 public:
  explicit SmallCopies(const Settings& settings) : ChunkedProgram(settings, {.downloads = false}) {}

  void Run() override {
    const Chunk& first = chunks().front();
    const size_t n = chunks().size();
    cudaStream_t stream = first.stream;
    if (fixed()) {
      Check(cudaMemcpyAsync(first.device, first.input, n * first.bytes, kToDevice, stream));
    } else {
      for (const Chunk& c : chunks()) {
        Check(cudaMemcpyAsync(c.device, c.input, c.bytes, kToDevice, stream));  // Planted.
      }
    }
    Check(cudaLaunchKernelEx(Grid::WholeGpu(stream), Increment, first.device, n * first.words,
                             n * first.work));
    Check(cudaDeviceSynchronize());
  }
};

const Registration kSmallCopies({
    .name = "small-copies",
    .summary = "A thousand small uploads where one would do",
    .make = Make<SmallCopies>,
    .defaults = {.size = 8 * kKiB, .chunks = 1000, .streams = 1},
    .rules = "small-copies",
});

}  // namespace
}  // namespace traceanalyze::workloads
