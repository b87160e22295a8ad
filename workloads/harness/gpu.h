// Owners for CUDA resources, and launch shapes. Workloads make their timed CUDA calls themselves,
// so that a report points at their lines and not at these.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>
#include <type_traits>

#include "base/time.h"
#include "harness/kernels.h"

namespace traceanalyze::workloads {

// Throws Error, naming the caller's line, unless the call succeeded.
void Check(cudaError_t status, const char* file = __builtin_FILE(), int line = __builtin_LINE());

// Returns how many GPUs there are. Throws Error if there is none that this program can use.
int CountGpus();

inline constexpr cudaMemcpyKind kToDevice = cudaMemcpyHostToDevice;
inline constexpr cudaMemcpyKind kToHost = cudaMemcpyDeviceToHost;

enum class HostMemory { kPageable, kPinned, kRegistered };

using Buffer = std::unique_ptr<Word[], void (*)(Word*)>;
Buffer AllocateOnHost(size_t bytes, HostMemory kind);
Buffer AllocateOnDevice(size_t bytes);

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;
using Stream = Owned<cudaStream_t>;
using Event = Owned<cudaEvent_t>;
Stream MakeStream(unsigned flags = cudaStreamNonBlocking, int priority = 0);
Event MakeEvent(unsigned flags = cudaEventDisableTiming);

// The first argument of cudaLaunchKernelEx.
class Grid {
 public:
  // As many blocks as can be resident, so that no other kernel runs beside this one.
  static Grid WholeGpu(cudaStream_t stream);
  static Grid OneBlock(cudaStream_t stream) { return {1, stream}; }

  operator const cudaLaunchConfig_t*() const {  // NOLINT(google-explicit-constructor)
    return &config_;
  }

 private:
  Grid(unsigned blocks, cudaStream_t stream);

  cudaLaunchConfig_t config_ = {};
};

Nanos HostClock();

// Keeps the calling thread busy, as parsing or decoding would.
void WorkOnHost(Nanos duration);

}  // namespace traceanalyze::workloads
