// Reports on two regions of itself, with 5 and 7 uploads and kernels, after it has begun to use
// CUDA.
#include <traceanalyze/region.h>

#include <fstream>

__global__ void Increment(int* value) { ++*value; }

int main(int, char** argv) {
  int value = 0;
  int* device = nullptr;
  cudaMalloc(&device, sizeof(value));
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  const auto upload = [&](int times) {
    for (int i = 0; i < times; ++i) {
      cudaMemcpyAsync(device, &value, sizeof(value), cudaMemcpyHostToDevice, stream);
      Increment<<<1, 1, 0, stream>>>(device);
    }
    cudaStreamSynchronize(stream);
  };
  for (int i = 0; i < 2; ++i) {
    upload(3);
    traceanalyze::Region region("uploads");
    upload(5 + 2 * i);
    std::ofstream(argv[1 + i]) << region.Report("json");
  }
}
