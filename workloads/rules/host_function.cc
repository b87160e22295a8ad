// A callback logs progress after each kernel, in the kernels' stream, although the next kernel does
// not need it. The fixed form gives the callbacks a stream of their own.

#include <atomic>

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class HostFunction : public ChunkedProgram {
 public:
  explicit HostFunction(const Settings& settings)
      : ChunkedProgram(settings,
                       {.uploads = false, .downloads = false, .work_nanos_per_byte = 0.8}) {}

  void Run() override {
    logged_ = 0;
    for (const Chunk& c : chunks()) {
      Check(cudaLaunchKernelEx(Grid::WholeGpu(c.stream), Increment, c.device, c.words, c.work));
      cudaStream_t log_stream = fixed() ? own_stream_.get() : c.stream;
      if (fixed()) {
        Check(cudaEventRecord(computed_.get(), c.stream));
        Check(cudaStreamWaitEvent(log_stream, computed_.get()));
      }
      Check(cudaLaunchHostFunc(log_stream, Log, this));  // Planted.
    }
    Check(cudaDeviceSynchronize());
  }

  Verification Verify() override {
    const Verification words = ChunkedProgram::Verify();
    return {words.checked + 1, words.wrong + (logged_ != chunks().size())};
  }

 private:
  static void Log(void* argument) {
    auto& self = *static_cast<HostFunction*>(argument);
    WorkOnHost(self.chunks().front().work / 2);
    ++self.logged_;
  }

  std::atomic<size_t> logged_ = 0;
  Stream own_stream_ = MakeStream();
  Event computed_ = MakeEvent();
};

const Registration kHostFunction({
    .name = "host-function",
    .summary = "A logging callback holds the stream between kernels",
    .make = Make<HostFunction>,
    .defaults = {.size = kMiB, .streams = 1},
    .rules = "host-function",
});

}  // namespace
}  // namespace traceanalyze::workloads
