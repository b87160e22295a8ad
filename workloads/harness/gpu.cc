#include "harness/gpu.h"

#include <chrono>
#include <filesystem>
#include <string>

#include "base/error.h"

namespace traceanalyze::workloads {
namespace {

constexpr int kThreadsPerBlock = 256;

unsigned CountResidentBlocks() {
  int device = 0;
  int multiprocessors = 0;
  int threads = 0;
  Check(cudaGetDevice(&device));
  Check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
  Check(cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, device));
  return multiprocessors * (threads / kThreadsPerBlock);
}

}  // namespace

void Check(cudaError_t status, const char* file, int line) {
  if (status == cudaSuccess) return;
  throw Error(ExitCode::kLauncherFailed,
              "a CUDA call failed at " + std::filesystem::path(file).filename().string() + ":" +
                  std::to_string(line) + ": " + cudaGetErrorString(status),
              status == cudaErrorMemoryAllocation ? "Free some memory, or lower --size or --chunks."
                                                  : "Run traceanalyze doctor to check the set-up.");
}

int CountGpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return count;
  int driver = 0;
  Check(cudaDriverGetVersion(&driver));
  const std::string reason =
      driver == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(status);
  throw Error(ExitCode::kLauncherFailed, "no usable GPU: " + reason,
              "Run traceanalyze doctor to check the set-up.");
}

Buffer AllocateOnHost(size_t bytes, HostMemory kind) {
  if (kind == HostMemory::kPinned) {
    Word* words = nullptr;
    Check(cudaMallocHost(&words, bytes));
    return {words, [](Word* pinned) { cudaFreeHost(pinned); }};
  }
  Buffer buffer(new Word[bytes / sizeof(Word)](), [](Word* words) { delete[] words; });
  if (kind == HostMemory::kRegistered) {
    Check(cudaHostRegister(buffer.get(), bytes, cudaHostRegisterDefault));
    buffer.get_deleter() = [](Word* words) {
      cudaHostUnregister(words);
      delete[] words;
    };
  }
  return buffer;
}

Buffer AllocateOnDevice(size_t bytes) {
  Word* words = nullptr;
  Check(cudaMalloc(&words, bytes));
  return {words, [](Word* allocated) { cudaFree(allocated); }};
}

Stream MakeStream(unsigned flags, int priority) {
  cudaStream_t stream = nullptr;
  Check(cudaStreamCreateWithPriority(&stream, flags, priority));
  return {stream, cudaStreamDestroy};
}

Event MakeEvent(unsigned flags) {
  cudaEvent_t event = nullptr;
  Check(cudaEventCreateWithFlags(&event, flags));
  return {event, cudaEventDestroy};
}

Grid::Grid(unsigned blocks, cudaStream_t stream) {
  config_.gridDim = blocks;
  config_.blockDim = kThreadsPerBlock;
  config_.stream = stream;
}

Grid Grid::WholeGpu(cudaStream_t stream) {
  static const unsigned blocks = CountResidentBlocks();
  return {blocks, stream};
}

Nanos HostClock() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void WorkOnHost(Nanos duration) {
  const Nanos end = HostClock() + duration;
  while (HostClock() < end) {
  }
}

}  // namespace traceanalyze::workloads
