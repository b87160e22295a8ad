// One of each kind of call that orders work, in a sequence that tests know.
#include <nvtx3/nvToolsExt.h>

#include <cstdio>

namespace {

__global__ void First(int* value) { ++*value; }
__global__ void Second(int* value) { ++*value; }
__global__ void Root(int* value) { ++*value; }
__global__ void Left(int* value) { ++value[1]; }
__global__ void Right(int* value) { ++value[2]; }
__global__ void Join(int* value) { ++*value; }

// Root, then Left beside Right and a download, then a host function, then Join.
cudaGraphExec_t CaptureDiamond(cudaStream_t stream, cudaStream_t side, int* device, int* host) {
  cudaEvent_t fork;
  cudaEvent_t join;
  cudaEventCreateWithFlags(&fork, cudaEventDisableTiming);
  cudaEventCreateWithFlags(&join, cudaEventDisableTiming);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  Root<<<1, 1, 0, stream>>>(device);
  cudaEventRecord(fork, stream);
  cudaStreamWaitEvent(side, fork);
  Left<<<1, 1, 0, stream>>>(device);
  Right<<<1, 1, 0, side>>>(device);
  cudaMemcpyAsync(host, device, 64, cudaMemcpyDeviceToHost, side);
  cudaEventRecord(join, side);
  cudaStreamWaitEvent(stream, join);
  cudaLaunchHostFunc(
      stream, [](void*) {}, nullptr);
  Join<<<1, 1, 0, stream>>>(device);
  cudaGraph_t graph;
  cudaStreamEndCapture(stream, &graph);
  cudaGraphExec_t executable;
  cudaGraphInstantiate(&executable, graph, 0);
  cudaGraphDestroy(graph);
  return executable;
}

}  // namespace

int main() {
  nvtxRangePushA("before CUDA");
  int* device = nullptr;
  int* host = nullptr;
  cudaMalloc(&device, 1 << 20);
  cudaMallocHost(&host, 1 << 20);
  nvtxRangePop();
  cudaStream_t blocking;
  cudaStream_t urgent;
  cudaStreamCreate(&blocking);
  cudaStreamCreateWithPriority(&urgent, cudaStreamNonBlocking, -1);
  cudaEvent_t event;
  cudaEventCreate(&event);

  const nvtxRangeId_t range = nvtxRangeStartA("streams");
  cudaMemset(device, 0, 1 << 20);
  cudaMemcpy2DAsync(device, 256, host, 128, 64, 32, cudaMemcpyHostToDevice, blocking);
  First<<<2, 64, 0, blocking>>>(device);
  cudaEventRecord(event, blocking);
  cudaStreamWaitEvent(urgent, event);
  Second<<<1, 1, 0, urgent>>>(device);
  cudaLaunchHostFunc(
      urgent, [](void*) {}, nullptr);
  cudaEventSynchronize(event);
  cudaEventQuery(event);
  cudaStreamSynchronize(urgent);
  cudaMemcpyAsync(host, device, 4, cudaMemcpyDeviceToHost, cudaStreamPerThread);
  cudaStreamSynchronize(cudaStreamPerThread);
  cudaStreamQuery(nullptr);
  nvtxRangeEnd(range);

  const cudaGraphExec_t graph = CaptureDiamond(blocking, urgent, device, host);
  cudaGraphLaunch(graph, blocking);
  cudaGraphLaunch(graph, blocking);
  cudaDeviceSynchronize();
  std::printf("%s\n", cudaGetErrorName(cudaGetLastError()));
}
