// The kernels of every workload. Each does a little checkable work and then keeps its blocks
// resident for `nanos` in all, so a timeline has the same shape on any GPU.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

namespace traceanalyze::workloads {

using Word = uint32_t;

__global__ void Increment(Word* words, size_t count, int64_t nanos);
__global__ void AddWeights(Word* words, const Word* weights, size_t count, int64_t nanos);
__global__ void ReadLastWord(const Word* words, size_t count, Word* seen);

// Large kernels in a module of their own, each of which does what Increment does.
using IncrementKernel = void (*)(Word*, size_t, int64_t);
inline constexpr size_t kLibraryKernels = 4;
IncrementKernel LibraryKernel(size_t index);

}  // namespace traceanalyze::workloads
