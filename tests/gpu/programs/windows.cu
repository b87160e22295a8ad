// Makes uploads whose number shows which window was captured: 10 in the NVTX range "middle", 20
// between cudaProfilerStart and Stop, and one every 10 ms for as many seconds as its argument says.
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace {

__global__ void Increment(int* value) { ++*value; }

void Upload(int* device, int times, int pause_us = 0) {
  static int value = 0;
  for (int i = 0; i < times; ++i) {
    cudaMemcpyAsync(device, &value, sizeof(value), cudaMemcpyHostToDevice);
    Increment<<<1, 1>>>(device);
    if (pause_us > 0) usleep(pause_us);
  }
}

}  // namespace

int main(int, char** argv) {
  int* device = nullptr;
  cudaMalloc(&device, sizeof(int));
  Upload(device, 3);
  for (int half = 0; half < 2; ++half) {
    nvtxRangePushA("middle");
    Upload(device, 5);
    nvtxRangePop();
    Upload(device, 3);
  }
  cudaProfilerStart();
  Upload(device, 20);
  cudaProfilerStop();
  std::puts("ready");
  std::fflush(stdout);
  Upload(device, 100 * std::atoi(argv[1]) + 3, 10'000);
  return cudaDeviceSynchronize();
}
