// Serves requests, each an upload and four kernels in a range with its own name, until the file
// "stop" exists. While "fault" does, it uploads from pageable memory. It has no graph, with which
// CUPTI 13 would leak memory at each launch: check_memory.py measures that.
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <string>
#include <vector>

namespace {

constexpr size_t kValues = 4 << 20;

__global__ void Scale(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }

}  // namespace

int main() {
  const std::vector<float> pageable(kValues);
  float* pinned = nullptr;
  float* device = nullptr;
  cudaMallocHost(&pinned, kValues * sizeof(float));
  cudaMalloc(&device, kValues * sizeof(float));

  for (size_t number = 1; access("stop", F_OK) != 0; ++number) {
    nvtxRangePushA(("request " + std::to_string(number)).c_str());
    const float* request = access("fault", F_OK) == 0 ? pageable.data() : pinned;
    cudaMemcpyAsync(device, request, kValues * sizeof(float), cudaMemcpyHostToDevice,
                    cudaStreamPerThread);
    for (int kernel = 0; kernel < 4; ++kernel) {
      Scale<<<kValues / 256, 256, 0, cudaStreamPerThread>>>(device);
    }
    if (cudaDeviceSynchronize() != cudaSuccess) return 1;
    nvtxRangePop();
  }
}
