// Each stream uploads the same weights again before every kernel. The fixed form uploads them once
// for each stream.

#include <algorithm>
#include <vector>

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class RepeatedUpload : public ChunkedProgram {
 public:
  explicit RepeatedUpload(const Settings& settings)
      : ChunkedProgram(settings,
                       {.uploads = false, .downloads = false, .work_nanos_per_byte = 0.005}),
        weights_(AllocateOnHost(settings.size, HostMemory::kPinned)) {
    for (size_t i = 0; i < stream_count(); ++i) copies_.push_back(AllocateOnDevice(settings.size));
  }

  void Prepare(uint32_t round) override {
    ChunkedProgram::Prepare(round);
    std::fill_n(weights_.get(), chunks().front().words, round);
  }

  void Run() override {
    for (const Chunk& c : chunks()) {
      Word* copy = copies_[c.index % stream_count()].get();
      if (!fixed() || c.index < stream_count()) {
        Check(cudaMemcpyAsync(copy, weights_.get(), c.bytes, kToDevice, c.stream));  // Planted.
      }
      const Grid grid = Grid::WholeGpu(c.stream);
      Check(cudaLaunchKernelEx(grid, AddWeights, c.device, copy, c.words, c.work));
    }
    Check(cudaDeviceSynchronize());
  }

 private:
  Word Added() const override { return weights_[0]; }

  Buffer weights_;
  std::vector<Buffer> copies_;
};

const Registration kRepeatedUpload({
    .name = "repeated-upload",
    .summary = "The same weights go up before every kernel",
    .make = Make<RepeatedUpload>,
    .defaults = {.streams = 2},
    .rules = "repeated-upload",
    .deep = true,
});

}  // namespace
}  // namespace traceanalyze::workloads
