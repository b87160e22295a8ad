// How close to perfect overlap does a three-stage pipeline come? Each stage has a stream, the copy
// streams have the highest priority, and events pass each buffer along. The faulty form has one
// buffer; the fixed form has three, or as many as --streams says.

#include <vector>

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class Pipeline : public ChunkedProgram {
 public:
  explicit Pipeline(const Settings& settings)
      : ChunkedProgram(settings, {.work_nanos_per_byte = 0.015}),
        slots_(settings.fixed ? settings.streams : 1) {}

  void Run() override {
    cudaStream_t upload = upload_.get();
    cudaStream_t compute = compute_.get();
    cudaStream_t download = download_.get();
    for (const Chunk& c : chunks()) {
      const Slot& slot = slots_[c.index % slots_.size()];
      Word* buffer = chunks()[c.index % slots_.size()].device;

      Check(cudaStreamWaitEvent(upload, slot.downloaded.get()));
      Check(cudaMemcpyAsync(buffer, c.input, c.bytes, kToDevice, upload));  // Planted.
      Check(cudaEventRecord(slot.uploaded.get(), upload));

      Check(cudaStreamWaitEvent(compute, slot.uploaded.get()));
      Check(cudaLaunchKernelEx(Grid::WholeGpu(compute), Increment, buffer, c.words, c.work));
      Check(cudaEventRecord(slot.computed.get(), compute));

      Check(cudaStreamWaitEvent(download, slot.computed.get()));
      Check(cudaMemcpyAsync(c.output, buffer, c.bytes, kToHost, download));
      Check(cudaEventRecord(slot.downloaded.get(), download));
    }
    Check(cudaDeviceSynchronize());
  }

 private:
  struct Slot {
    Event uploaded = MakeEvent();
    Event computed = MakeEvent();
    Event downloaded = MakeEvent();
  };

  static Stream MakeUrgentStream() {
    int lowest = 0;
    int highest = 0;
    Check(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    return MakeStream(cudaStreamNonBlocking, highest);
  }

  std::vector<Slot> slots_;
  Stream upload_ = MakeUrgentStream();
  Stream compute_ = MakeStream();
  Stream download_ = MakeUrgentStream();
};

const Registration kPipeline({
    .name = "pipeline",
    .summary = "How close does a three-stage pipeline come to perfect overlap?",
    .make = Make<Pipeline>,
    .defaults = {.streams = 3},
    .rules = "buffer-reuse",
});

}  // namespace
}  // namespace traceanalyze::workloads
