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

// Does what Increment does, but from a large module of its own.
__global__ void LibraryIncrement(Word* words, size_t count, int64_t nanos);

}  // namespace traceanalyze::workloads
