#pragma once

#include <cstddef>
#include <cstdint>

namespace traceanalyze::workloads {

inline __device__ int64_t Now() {
  int64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// Calls `update` for each index below `count`, and keeps the block resident for `nanos` in all.
template <typename Update>
__device__ void UpdateAndHold(size_t count, int64_t nanos, Update update) {
  const int64_t start = Now();
  const size_t threads = size_t{gridDim.x} * blockDim.x;
  for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += threads) update(i);
  if (threadIdx.x == 0) {
    while (Now() - start < nanos) {
    }
  }
  __syncthreads();  // Threads that left early would make room for another kernel.
}

}  // namespace traceanalyze::workloads
