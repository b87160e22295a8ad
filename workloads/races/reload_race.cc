// A cache offloads each block to the host and, in another stream, reloads it into a new slot
// without waiting for the offload. The fixed form waits, with an event.

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class ReloadRace : public ChunkedProgram {
 public:
  explicit ReloadRace(const Settings& settings)
      : ChunkedProgram(settings, {.uploads = false}),
        bytes_(settings.size * settings.chunks),
        slots_(AllocateOnDevice(bytes_)) {}

  void Run() override {
    cudaStream_t reload = reload_stream_.get();
    for (const Chunk& c : chunks()) {
      Word* slot = &slots_[c.index * c.words];
      Check(cudaLaunchKernelEx(Grid::WholeGpu(c.stream), Increment, c.device, c.words, c.work));
      Check(cudaMemcpyAsync(c.output, c.device, c.bytes, kToHost, c.stream));
      if (fixed()) {
        Check(cudaEventRecord(offloaded_.get(), c.stream));
        Check(cudaStreamWaitEvent(reload, offloaded_.get()));
      }
      Check(cudaMemcpyAsync(slot, c.output, c.bytes, kToDevice, reload));  // Planted.
    }
    Check(cudaDeviceSynchronize());
  }

  // It is the reloaded blocks that must be right.
  Verification Verify() override {
    Check(cudaMemcpy(chunks().front().output, slots_.get(), bytes_, kToHost));
    return ChunkedProgram::Verify();
  }

 private:
  size_t bytes_;
  Buffer slots_;
  Stream reload_stream_ = MakeStream();
  Event offloaded_ = MakeEvent();
};

const Registration kReloadRace({
    .name = "reload-race",
    .summary = "A block is reloaded before its offload has finished",
    .make = Make<ReloadRace>,
    .defaults = {.chunks = 8, .streams = 2},
    .hazard = "unordered-access",
    .deep = true,
});

}  // namespace
}  // namespace traceanalyze::workloads
