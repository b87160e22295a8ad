// Each chunk is an array of pairs, uploaded one field at a time: two 2D copies whose rows are four
// bytes wide. The fixed form uploads it flat.

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class SlowCopy : public ChunkedProgram {
 public:
  using ChunkedProgram::ChunkedProgram;

  // Flat uploads show the link's rate, against which the narrow ones are judged.
  void WarmUp() override {
    Run();
    for (const Chunk& c : chunks()) {
      c.input[0] = ~c.input[0];
      Check(cudaMemcpy(c.device, c.input, c.bytes, kToDevice));
    }
  }

  void Run() override {
    for (const Chunk& c : chunks()) {
      if (fixed()) {
        Check(cudaMemcpyAsync(c.device, c.input, c.bytes, kToDevice, c.stream));
      } else {
        for (size_t field = 0; field < 2; ++field) {
          Check(cudaMemcpy2DAsync(c.device + field, kPitch, c.input + field, kPitch,  // Planted.
                                  sizeof(Word), c.words / 2, kToDevice, c.stream));
        }
      }
      Check(cudaLaunchKernelEx(Grid::WholeGpu(c.stream), Increment, c.device, c.words, c.work));
      Check(cudaMemcpyAsync(c.output, c.device, c.bytes, kToHost, c.stream));
    }
    Check(cudaDeviceSynchronize());
  }

 private:
  static constexpr size_t kPitch = 2 * sizeof(Word);
};

const Registration kSlowCopy({
    .name = "slow-copy",
    .summary = "2D uploads whose rows are four bytes wide",
    .make = Make<SlowCopy>,
    .defaults = {.size = 4 * kMiB, .chunks = 8},
    .rules = "slow-copy",
});

}  // namespace
}  // namespace traceanalyze::workloads
