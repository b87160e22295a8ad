// Makes a million launches and then a million more. Prints by how many bytes a launch its resident
// memory grew in the second million. The argument says what it launches:
//   kernels  a kernel
//   graphs   a graph of three kernels
//   both     a kernel, and the graph after every sixteenth
//   apart    the same, with the graph instantiated by another thread
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <string_view>
#include <thread>

namespace {

constexpr int kLaunches = 1'000'000;

__global__ void Nothing() {}

void LaunchKernel() { Nothing<<<1, 1, 0, cudaStreamPerThread>>>(); }

void Instantiate(cudaGraphExec_t* graph) {
  cudaGraph_t captured = nullptr;
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
  for (int node = 0; node < 3; ++node) LaunchKernel();
  cudaStreamEndCapture(cudaStreamPerThread, &captured);
  cudaGraphInstantiate(graph, captured);
}

double ResidentBytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view launches = argc > 1 ? argv[1] : "kernels";
  cudaGraphExec_t graph = nullptr;
  LaunchKernel();  // Kernels cannot be loaded during a capture.
  if (launches == "apart") {
    std::thread(Instantiate, &graph).join();
  } else if (launches != "kernels") {
    Instantiate(&graph);
  }

  double halfway = 0;
  for (int launch = 1; launch <= 2 * kLaunches; ++launch) {
    const bool ends_batch = launch % 16 == 0;
    if (launches != "graphs") LaunchKernel();
    if (launches == "graphs" || (ends_batch && launches != "kernels")) {
      if (cudaGraphLaunch(graph, cudaStreamPerThread) != cudaSuccess) return 1;
    }
    if (ends_batch && cudaStreamSynchronize(cudaStreamPerThread) != cudaSuccess) return 1;
    if (launch == kLaunches) halfway = ResidentBytes();
  }
  std::printf("%.1f\n", (ResidentBytes() - halfway) / kLaunches);
}
