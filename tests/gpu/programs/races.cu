// Small programs, each in an NVTX range of its name. Those called "racy ..." have one race, and the
// rest have none. It prints the status of each wrong call, which recording must not change.

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <thread>

namespace {

constexpr size_t kBytes = 1 << 20;
constexpr size_t kChunks = 4;
constexpr auto kUp = cudaMemcpyHostToDevice;
constexpr auto kDown = cudaMemcpyDeviceToHost;

struct View {
  int length;
  char* data;
};

__device__ char table[256];
__global__ void Touch(char* data) { ++data[0]; }
__global__ void TouchAt(char* base, size_t offset) { ++base[offset]; }
__global__ void TouchView(int, View view) { ++view.data[0]; }
__global__ void TouchRange(char* begin, char* end) { begin[0] = end[-1]; }
__global__ void Peek(const char* data, char* seen) { *seen = data[0]; }
__global__ void Idle() {}

cudaStream_t streams[kChunks];
cudaStream_t &a = streams[0], &b = streams[1];
cudaEvent_t event;
char* device;
char* host;

void Require(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

void Case(const char* name, const std::function<void()>& body) {
  Require(cudaMalloc(&device, kChunks * kBytes));
  Require(cudaMallocHost(&host, kChunks * kBytes));
  std::printf("case %s\n", name);
  nvtxRangePushA(name);
  body();
  Require(cudaDeviceSynchronize());
  nvtxRangePop();
  Require(cudaGetLastError());
  Require(cudaFree(device));
  Require(cudaFreeHost(host));
}

void Upload(cudaStream_t stream, size_t chunk = 0) {
  Require(cudaMemcpyAsync(device + chunk * kBytes, host + chunk * kBytes, kBytes, kUp, stream));
}

void Order(cudaStream_t first, cudaStream_t then) {
  Require(cudaEventRecord(event, first));
  Require(cudaStreamWaitEvent(then, event));
}

void RunGraph(bool ordered) {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  Require(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal));
  Order(a, b);
  Upload(a);
  if (ordered) Order(a, b);
  Touch<<<1, 1, 0, b>>>(device);
  Order(b, a);
  Require(cudaStreamEndCapture(a, &graph));
  Require(cudaGraphInstantiate(&executable, graph));
  for (int i = 0; i < 3; ++i) Require(cudaGraphLaunch(executable, a));
}

// Only the graph's event node can put the download after the graph's upload.
void DownloadAfterGraph(bool waits) {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  Require(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal));
  Upload(a);
  Require(cudaEventRecordWithFlags(event, a, cudaEventRecordExternal));
  Require(cudaStreamEndCapture(a, &graph));
  Require(cudaGraphInstantiate(&executable, graph));
  Require(cudaGraphLaunch(executable, a));
  if (waits) Require(cudaStreamWaitEvent(b, event));
  Require(cudaMemcpyAsync(host + kBytes, device, kBytes, kDown, b));
}

void UploadAndTouchAround(const std::function<cudaError_t()>& between) {
  Upload(a);
  Require(between());
  Touch<<<1, 1, 0, b>>>(device);
}

#if CUDART_VERSION >= 13000
void UploadBatchAndTouch(cudaStream_t stream) {
  void* const to[] = {device, device + kBytes};
  const void* const from[] = {host, host + kBytes};
  const size_t sizes[] = {kBytes, kBytes};
  cudaMemcpyAttributes attributes = {.srcAccessOrder = cudaMemcpySrcAccessOrderStream};
  size_t first = 0;
  Require(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first, 1, a));
  Touch<<<1, 1, 0, stream>>>(device + kBytes);
}
#endif

// Calls that order less, or more, than their names suggest.
void MisleadingCases() {
  Case("racy past a free of nothing",
       [] { UploadAndTouchAround([] { return cudaFree(nullptr); }); });
  Case("racy past a free of pool memory", [] {
    char* memory;
    Require(cudaMallocAsync(&memory, kBytes, b));
    Require(cudaStreamSynchronize(b));
    UploadAndTouchAround([=] { return cudaFree(memory); });
  });
  Case("racy past a blocking copy",
       [] { UploadAndTouchAround([] { return cudaMemcpyFromSymbol(host + kBytes, table, 8); }); });
  Case("racy past a graph's event", [] { DownloadAfterGraph(false); });
  Case("wait for a graph's event", [] { DownloadAfterGraph(true); });
#if CUDART_VERSION >= 13000
  Case("racy batch", [] { UploadBatchAndTouch(b); });
  Case("batch", [] { UploadBatchAndTouch(a); });
#endif
}

void RacyCases() {
  Case("racy struct argument", [] {
    Upload(a);
    TouchView<<<1, 1, 0, b>>>(0, {1, device + 64});
  });
  Case("racy memset", [] {
    Require(cudaMemset(device, 0, kBytes));
    Upload(a);
  });
  Case("racy columns", [] {
    Require(cudaMemcpy2DAsync(device, 256, host, 256, 64, 100, kUp, a));
    Require(cudaMemcpy2DAsync(device + 32, 256, host, 256, 64, 100, kUp, b));
  });
  Case("racy symbol", [] {
    Require(cudaMemcpyToSymbolAsync(table, host, sizeof(table), 0, kUp, a));
    Require(cudaMemcpyFromSymbolAsync(host + kBytes, table, sizeof(table), 0, kDown, b));
  });
  Case("racy graph", [] { RunGraph(false); });
  Case("racy refill before a query", [] {
    Upload(a);
    ++host[kBytes / 2];
    while (cudaStreamQuery(a) == cudaErrorNotReady) cudaGetLastError();
  });
  Case("racy refill of registered memory", [] {
    char* memory = static_cast<char*>(std::calloc(kBytes, 1));
    Require(cudaHostRegister(memory, kBytes, 0));
    Require(cudaMemcpyAsync(device, memory, kBytes, cudaMemcpyDefault, a));
    ++memory[0];
    Require(cudaHostUnregister(memory));
  });
}

void OrderedCases() {
  Case("base pointer and offset", [] {
    for (size_t i = 0; i < kChunks; ++i) {
      Upload(streams[i], i);
      TouchAt<<<1, 1, 0, streams[i]>>>(device, i * kBytes);
      Require(cudaMemcpyAsync(host + i * kBytes, device + i * kBytes, kBytes, kDown, streams[i]));
    }
  });
  Case("begin and end", [] {
    for (size_t i = 0; i < kChunks; ++i) {
      Upload(streams[i], i);
      TouchRange<<<1, 1, 0, streams[i]>>>(device + i * kBytes, device + (i + 1) * kBytes);
    }
  });
  Case("interleaved columns", [] {
    Require(cudaMemcpy2DAsync(device, 256, host, 256, 64, 100, kUp, a));
    Require(cudaMemcpy2DAsync(device + 64, 256, host, 256, 64, 100, kUp, b));
  });
  Case("two reads", [] {
    Peek<<<1, 1, 0, a>>>(device, device + kBytes);
    Require(cudaMemcpyAsync(host, device, kBytes, kDown, b));
    Idle<<<1, 1, 0, a>>>();
  });
  Case("graph", [] { RunGraph(true); });
  Case("wait on another thread", [] {
    Upload(a);
    std::thread([] { Require(cudaStreamSynchronize(a)); }).join();
    ++host[0];
    Touch<<<1, 1, 0, b>>>(device);
  });
  Case("polled event", [] {
    Upload(a);
    Require(cudaEventRecord(event, a));
    while (cudaEventQuery(event) == cudaErrorNotReady) cudaGetLastError();
    ++host[0];
    Upload(b);
  });
  Case("refill by a host function", [] {
    Require(cudaLaunchHostFunc(
        a, [](void*) { ++host[0]; }, nullptr));
    Upload(a);
  });
  Case("stream-ordered allocation", [] {
    for (cudaStream_t stream : streams) {
      char* memory;
      Require(cudaMallocAsync(&memory, kBytes, stream));
      Require(cudaMemcpyAsync(memory, host, kBytes, kUp, stream));
      Touch<<<1, 1, 0, stream>>>(memory);
      Require(cudaFreeAsync(memory, stream));
    }
  });
}

void WrongCalls() {
  const auto report = [](cudaError_t status) {
    std::printf("status %d %d\n", status, cudaGetLastError());
  };
  Upload(a);
  report(cudaMemcpy(device, nullptr, kBytes, kUp));
  report(cudaMemcpy(nullptr, host, kBytes, kUp));
  report(cudaMemcpy(device, host, 100 * kBytes, kUp));
  report(cudaMemcpy(device, device + kBytes, kBytes, kUp));
  report(cudaMemcpy(device, device + kBytes, kBytes, cudaMemcpyDefault));
  report(cudaMemcpy(device, host, 0, kUp));
  report(cudaMemcpy2D(device, 8, host, 8, 64, 4, kUp));
  report(cudaMemset(device, 0, 100 * kBytes));
  report(cudaMalloc(nullptr, kBytes));
  report(cudaFree(device + 1));
  report(cudaLaunchKernel(reinterpret_cast<void*>(Touch), 1, 1, nullptr, 0, a));

  // Made unreadable while its upload is pending.
  void* pages = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  report(cudaHostRegister(pages, kBytes, 0));
  report(cudaMemcpyAsync(device, pages, kBytes, kUp, a));
  mprotect(pages, kBytes, PROT_NONE);
  report(cudaStreamSynchronize(a));
  report(cudaHostUnregister(pages));
}

}  // namespace

int main() {
  for (cudaStream_t& stream : streams) {
    Require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  }
  Require(cudaEventCreate(&event));
  RacyCases();
  OrderedCases();
  MisleadingCases();
  Case("wrong calls", WrongCalls);
}
