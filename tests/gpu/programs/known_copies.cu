// Makes every shape of copy, and prints as JSON the totals that a report on it must give. It knows
// nothing of traceanalyze, and links the runtime statically, as nvcc does by default.

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr size_t kBufferBytes = 16 << 20;

struct Tally {
  size_t count = 0;
  size_t bytes = 0;

  // Counts `copies` copies of `size` bytes, and returns `size`.
  size_t operator()(size_t size, size_t copies = 1) {
    count += copies;
    bytes += copies * size;
    return size;
  }
};

void Check(cudaError_t status, int line = __builtin_LINE()) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "line %d: %s\n", line, cudaGetErrorString(status));
  std::exit(1);
}

__device__ char table[512];

__global__ void Touch(char* bytes) { ++bytes[threadIdx.x]; }

class Copier {
 public:
  Copier() {
    Check(cudaMallocHost(&pinned_, kBufferBytes));
    Check(cudaMalloc(&device_, kBufferBytes));
    Check(cudaMalloc(&other_device_, kBufferBytes));
    Check(cudaStreamCreate(&stream_));
  }

  void CopyFlat() {
    for (const size_t size : {8, 4099, 1 << 20, 16 << 20}) {
      Check(cudaMemcpy(device_, pinned_, up_(size), cudaMemcpyHostToDevice));
      Check(cudaMemcpyAsync(pinned_, device_, down_(size), cudaMemcpyDefault, stream_));
      Check(cudaMemcpyAsync(device_, pageable_.data(), up_(size), cudaMemcpyDefault, stream_));
      Check(cudaMemcpy(pageable_.data(), device_, down_(size), cudaMemcpyDeviceToHost));
      Check(cudaMemcpy(other_device_, device_, across_(size), cudaMemcpyDeviceToDevice));
      pageable_copies_ += 2;
    }
    Check(cudaMemcpyToSymbol(table, pinned_, up_(sizeof table)));
    Check(cudaMemsetAsync(device_, 0, 4096, stream_));
    Touch<<<1, 32, 0, stream_>>>(device_);
    ++memsets_;
    ++kernels_;
  }

  void CopyRectangles() {
    Check(cudaMemcpy2DAsync(device_, 512, pinned_, 256, 100, 300, cudaMemcpyDefault, stream_));
    up_(100 * 300);
    Check(cudaMemcpy2D(pinned_, 128, device_, 512, 72, 50, cudaMemcpyDeviceToHost));
    down_(72 * 50);

    cudaMemcpy3DParms box = {};
    box.srcPtr = make_cudaPitchedPtr(pinned_, 256, 256, 32);
    box.dstPtr = make_cudaPitchedPtr(device_, 512, 512, 64);
    box.extent = make_cudaExtent(200, 20, 5);
    box.kind = cudaMemcpyHostToDevice;
    Check(cudaMemcpy3DAsync(&box, stream_));
    up_(200 * 20 * 5);
  }

  void CopyInABatch() {
#if CUDART_VERSION >= 13000
    constexpr size_t kCopies = 6;
    void* to[kCopies];
    const void* from[kCopies];
    size_t sizes[kCopies];
    for (size_t i = 0; i < kCopies; ++i) {
      to[i] = device_ + (i << 21);
      from[i] = pinned_ + (i << 21);
      sizes[i] = up_((i + 1) << 17);
    }
    cudaMemcpyAttributes attributes = {};
    attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    size_t first = 0;
    Check(cudaMemcpyBatchAsync(to, from, sizes, kCopies, &attributes, &first, 1, stream_));
#endif
  }

  void CopyInAGraph() {
    constexpr size_t kLaunches = 3;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    Check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
    Check(cudaMemcpyAsync(device_, pinned_, up_(1 << 18, kLaunches), cudaMemcpyDefault, stream_));
    Touch<<<1, 32, 0, stream_>>>(device_);
    Check(cudaMemcpyAsync(pinned_, device_, down_(1 << 17, kLaunches), cudaMemcpyDefault, stream_));
    Check(cudaStreamEndCapture(stream_, &graph));
    Check(cudaGraphInstantiate(&executable, graph));
    for (size_t i = 0; i < kLaunches; ++i) Check(cudaGraphLaunch(executable, stream_));
    kernels_ += kLaunches;
  }

  void PrintTotals() const {
    std::printf(R"({"copies": {"h2d": {"count": %zu, "bytes": %zu}, )"
                R"("d2h": {"count": %zu, "bytes": %zu}, "d2d": {"count": %zu, "bytes": %zu}}, )"
                R"("pageable_copies": %zu, "kernels": %zu, "memsets": %zu})"
                "\n",
                up_.count, up_.bytes, down_.count, down_.bytes, across_.count, across_.bytes,
                pageable_copies_, kernels_, memsets_);
  }

 private:
  std::vector<char> pageable_ = std::vector<char>(kBufferBytes);
  char* pinned_ = nullptr;
  char* device_ = nullptr;
  char* other_device_ = nullptr;
  cudaStream_t stream_ = nullptr;
  Tally up_, down_, across_;
  size_t pageable_copies_ = 0;
  size_t kernels_ = 0;
  size_t memsets_ = 0;
};

}  // namespace

int main() {
  Copier copier;
  copier.CopyFlat();
  copier.CopyRectangles();
  copier.CopyInABatch();
  copier.CopyInAGraph();
  Check(cudaDeviceSynchronize());
  copier.PrintTotals();
}
