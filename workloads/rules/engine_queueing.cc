// Each step of a server starts a bulk prefetch in one stream and then, in another, the small upload
// that its kernel needs. The engine takes them in that order. The fixed form swaps them.

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class EngineQueueing : public ChunkedProgram {
 public:
  explicit EngineQueueing(const Settings& settings)
      : ChunkedProgram({kRequestBytes, settings.chunks, settings.streams, settings.fixed},
                       {.downloads = false}),
        bulk_bytes_(settings.size),
        bulk_host_(AllocateOnHost(bulk_bytes_, HostMemory::kPinned)),
        bulk_device_(AllocateOnDevice(bulk_bytes_)) {}

  void Run() override {
    const auto work = static_cast<Nanos>(bulk_bytes_ * Plan().work_nanos_per_byte);
    for (const Chunk& c : chunks()) {
      ++bulk_host_[0];  // Each prefetch brings new data.
      if (!fixed()) Prefetch();
      Check(cudaMemcpyAsync(c.device, c.input, c.bytes, kToDevice, c.stream));  // Planted.
      if (fixed()) Prefetch();
      Check(cudaLaunchKernelEx(Grid::WholeGpu(c.stream), Increment, c.device, c.words, work));
      Check(cudaDeviceSynchronize());
    }
  }

 private:
  // Large enough to need a copy engine: drivers put small uploads in the compute queue.
  static constexpr size_t kRequestBytes = 256 * kKiB;

  void Prefetch() {
    Check(cudaMemcpyAsync(bulk_device_.get(), bulk_host_.get(), bulk_bytes_, kToDevice,
                          bulk_stream_.get()));
  }

  size_t bulk_bytes_;
  Buffer bulk_host_;
  Buffer bulk_device_;
  Stream bulk_stream_ = MakeStream();
};

const Registration kEngineQueueing({
    .name = "engine-queueing",
    .summary = "A small upload that a kernel needs waits behind a bulk one",
    .make = Make<EngineQueueing>,
    .defaults = {.size = 96 * kMiB, .chunks = 6, .streams = 1},
    .rules = "engine-queueing",
});

}  // namespace
}  // namespace traceanalyze::workloads
