// Why does a double-buffered graph run serially? Its download nodes target pageable memory. The
// fixed form registers that memory, without mapping it, and changes nothing else.

#include <algorithm>
#include <span>

#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

class GraphPageable : public ChunkedProgram {
 public:
  explicit GraphPageable(const Settings& settings)
      : ChunkedProgram(settings, {.output = settings.fixed ? HostMemory::kRegistered
                                                           : HostMemory::kPageable}) {
    const Owned<cudaGraph_t> graph(Capture(), cudaGraphDestroy);
    cudaGraphExec_t executable = nullptr;
    Check(cudaGraphInstantiate(&executable, graph.get()));
    executable_.reset(executable);
  }

  void Run() override {
    Check(cudaGraphLaunch(executable_.get(), origin_.get()));  // Planted.
    Check(cudaDeviceSynchronize());
  }

 private:
  // Each stream becomes a branch of the graph, and reuses one device buffer.
  cudaGraph_t Capture() {
    const std::span branches(chunks().data(), std::min(stream_count(), chunks().size()));
    const Event event = MakeEvent();
    Check(cudaStreamBeginCapture(origin_.get(), cudaStreamCaptureModeGlobal));
    Check(cudaEventRecord(event.get(), origin_.get()));
    for (const Chunk& branch : branches) Check(cudaStreamWaitEvent(branch.stream, event.get()));
    for (const Chunk& c : chunks()) {
      Word* buffer = branches[c.index % branches.size()].device;
      Check(cudaMemcpyAsync(buffer, c.input, c.bytes, kToDevice, c.stream));
      Check(cudaLaunchKernelEx(Grid::WholeGpu(c.stream), Increment, buffer, c.words, c.work));
      Check(cudaMemcpyAsync(c.output, buffer, c.bytes, kToHost, c.stream));
    }
    for (const Chunk& branch : branches) {
      Check(cudaEventRecord(event.get(), branch.stream));
      Check(cudaStreamWaitEvent(origin_.get(), event.get()));
    }
    cudaGraph_t graph = nullptr;
    Check(cudaStreamEndCapture(origin_.get(), &graph));
    return graph;
  }

  Stream origin_ = MakeStream();
  Owned<cudaGraphExec_t> executable_ = {nullptr, cudaGraphExecDestroy};
};

const Registration kGraphPageable({
    .name = "graph-pageable",
    .summary = "Why does a double-buffered graph run serially?",
    .make = Make<GraphPageable>,
    .defaults = {.streams = 2},
    .rules = "pageable-copy",
});

}  // namespace
}  // namespace traceanalyze::workloads
