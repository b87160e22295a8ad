// A pipelined loop in blocking streams that clears a few counters in the legacy default stream
// after each chunk, which fences them all. The fixed form clears them in a stream of their own.

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class LegacyStream : public ChunkedProgram {
 public:
  explicit LegacyStream(const Settings& settings)
      : ChunkedProgram(settings, {.stream_flags = cudaStreamDefault}) {}

  void Run() override {
    cudaStream_t counter_stream = fixed() ? own_stream_.get() : cudaStreamLegacy;
    for (const Chunk& c : chunks()) {
      Check(cudaMemcpyAsync(c.device, c.input, c.bytes, kToDevice, c.stream));
      Check(cudaLaunchKernelEx(Grid::WholeGpu(c.stream), Increment, c.device, c.words, c.work));
      Check(cudaMemcpyAsync(c.output, c.device, c.bytes, kToHost, c.stream));
      Check(cudaMemsetAsync(counters_.get(), 0, kCounterBytes, counter_stream));  // Planted.
    }
    Check(cudaDeviceSynchronize());
  }

 private:
  static constexpr size_t kCounterBytes = 256;

  Buffer counters_ = AllocateOnDevice(kCounterBytes);
  Stream own_stream_ = MakeStream();
};

const Registration kLegacyStream({
    .name = "legacy-stream",
    .summary = "A memset in the default stream fences every other stream",
    .make = Make<LegacyStream>,
    .rules = "legacy-stream",
});

}  // namespace
}  // namespace traceanalyze::workloads
