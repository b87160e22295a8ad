// Is a pageable cudaMemcpy followed by a kernel on a non-blocking stream safe? The call returns
// once the data is staged, which can be before it has arrived. Each chunk is one round, in which
// a kernel reads the buffer's last word. The fixed form copies on the kernel's stream.

#include <vector>

#include "harness/gpu.h"
#include "harness/workload.h"

namespace traceanalyze::workloads {
namespace {

class StagedUpload : public Program {
 public:
  explicit StagedUpload(const Settings& settings)
      : fixed_(settings.fixed),
        rounds_(settings.chunks),
        bytes_(settings.size),
        words_(bytes_ / sizeof(Word)),
        host_(AllocateOnHost(bytes_, HostMemory::kPageable)),
        device_(AllocateOnDevice(bytes_)),
        seen_(AllocateOnDevice(rounds_ * sizeof(Word))) {}

  void Prepare(uint32_t round) override { first_tag_ = round * rounds_; }

  void Run() override {
    cudaStream_t stream = stream_.get();
    Word* device = device_.get();
    for (size_t i = 0; i < rounds_; ++i) {
      host_[0] = host_[words_ - 1] = first_tag_ + i;
      if (fixed_) {
        Check(cudaMemcpyAsync(device, host_.get(), bytes_, kToDevice, stream));
      } else {
        Check(cudaMemcpy(device, host_.get(), bytes_, kToDevice));  // Planted.
      }
      Check(cudaLaunchKernelEx(Grid::OneBlock(stream), ReadLastWord, device, words_, &seen_[i]));
      Check(cudaStreamSynchronize(stream));
    }
    Check(cudaDeviceSynchronize());
  }

  Verification Verify() override {
    std::vector<Word> seen(rounds_);
    Check(cudaMemcpy(seen.data(), seen_.get(), rounds_ * sizeof(Word), kToHost));
    Verification result = {.checked = rounds_};
    for (size_t i = 0; i < rounds_; ++i) result.wrong += seen[i] != first_tag_ + i;
    return result;
  }

 private:
  bool fixed_;
  size_t rounds_;
  size_t bytes_;
  size_t words_;
  Buffer host_;
  Buffer device_;
  Buffer seen_;
  Stream stream_ = MakeStream();
  Word first_tag_ = 0;
};

const Registration kStagedUpload({
    .name = "staged-upload",
    .summary = "Is a pageable cudaMemcpy, then a kernel on a non-blocking stream, safe?",
    .make = Make<StagedUpload>,
    .defaults = {.size = kMiB, .chunks = 200, .streams = 1},
    .hazard = "staged-upload-race",
});

}  // namespace
}  // namespace traceanalyze::workloads
