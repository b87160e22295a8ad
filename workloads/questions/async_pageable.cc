// Is cudaMemcpyAsync on new[] memory asynchronous, and is a kernel in a second stream ordered with
// it? The faulty form relies on both. The fixed form pins the memory and orders with events.

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class AsyncPageable : public ChunkedProgram {
 public:
  explicit AsyncPageable(const Settings& settings) : ChunkedProgram(settings, PlanFor(settings)) {}

  void Run() override {
    cudaStream_t compute = compute_.get();
    for (const Chunk& c : chunks()) {
      Check(cudaMemcpyAsync(c.device, c.input, c.bytes, kToDevice, c.stream));  // Planted.
      if (fixed()) {
        Check(cudaEventRecord(uploaded_.get(), c.stream));
        Check(cudaStreamWaitEvent(compute, uploaded_.get()));
      }
      Check(cudaLaunchKernelEx(Grid::WholeGpu(compute), Increment, c.device, c.words, c.work));
      if (fixed()) {
        Check(cudaEventRecord(computed_.get(), compute));
        Check(cudaStreamWaitEvent(c.stream, computed_.get()));
      }
      Check(cudaMemcpyAsync(c.output, c.device, c.bytes, kToHost, c.stream));  // Planted.
    }
    Check(cudaDeviceSynchronize());
  }

 private:
  static Plan PlanFor(const Settings& settings) {
    const HostMemory memory = settings.fixed ? HostMemory::kPinned : HostMemory::kPageable;
    return {.input = memory, .output = memory};
  }

  Stream compute_ = MakeStream();
  Event uploaded_ = MakeEvent();
  Event computed_ = MakeEvent();
};

const Registration kAsyncPageable({
    .name = "async-pageable",
    .summary = "Is cudaMemcpyAsync on new[] memory asynchronous, and is it safe?",
    .make = Make<AsyncPageable>,
    .defaults = {.chunks = 8},
    .rules = "pageable-copy",
    .hazard = "unordered-access",
    .deep = true,
});

}  // namespace
}  // namespace traceanalyze::workloads
