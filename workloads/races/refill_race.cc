// The host refills one pinned staging buffer while its last upload still waits behind a kernel. The
// fixed form waits for that upload first.

#include <algorithm>

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class RefillRace : public ChunkedProgram {
 public:
  explicit RefillRace(const Settings& settings)
      : ChunkedProgram(settings, {.downloads = false, .work_nanos_per_byte = 1}),
        staging_(AllocateOnHost(settings.size, HostMemory::kPinned)) {}

  void Run() override {
    Word* staging = staging_.get();
    for (const Chunk& c : chunks()) {
      if (fixed()) Check(cudaEventSynchronize(uploaded_.get()));
      std::copy_n(c.input, c.words, staging);
      Check(cudaMemcpyAsync(c.device, staging, c.bytes, kToDevice, c.stream));  // Planted.
      if (fixed()) Check(cudaEventRecord(uploaded_.get(), c.stream));
      Check(cudaLaunchKernelEx(Grid::WholeGpu(c.stream), Increment, c.device, c.words, c.work));
    }
    Check(cudaDeviceSynchronize());
  }

 private:
  Buffer staging_;
  Event uploaded_ = MakeEvent();
};

const Registration kRefillRace({
    .name = "refill-race",
    .summary = "A pinned staging buffer is refilled while its upload is pending",
    .make = Make<RefillRace>,
    .defaults = {.size = kMiB, .streams = 1},
    .hazard = "source-overwritten",
    .deep = true,
});

}  // namespace
}  // namespace traceanalyze::workloads
