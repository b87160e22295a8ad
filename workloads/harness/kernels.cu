#include <array>
#include <utility>

#include "harness/kernels.h"

namespace traceanalyze::workloads {
namespace {

__device__ int64_t Now() {
  int64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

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

template <size_t kVariant>
__global__ void IncrementAgain(Word* words, size_t count, int64_t nanos) {
  UpdateAndHold(count, nanos, [=](size_t i) { ++words[i]; });
}

template <size_t... kVariants>
auto ListVariants(std::index_sequence<kVariants...>) {
  return std::array<IncrementKernel, sizeof...(kVariants)>{IncrementAgain<kVariants>...};
}

}  // namespace

__global__ void Increment(Word* words, size_t count, int64_t nanos) {
  UpdateAndHold(count, nanos, [=](size_t i) { ++words[i]; });
}

__global__ void AddWeights(Word* words, const Word* weights, size_t count, int64_t nanos) {
  UpdateAndHold(count, nanos, [=](size_t i) { words[i] += weights[i]; });
}

__global__ void ReadLastWord(const Word* words, size_t count, Word* seen) {
  if (threadIdx.x == 0) *seen = words[count - 1];
}

IncrementKernel IncrementVariant(size_t index) {
  static const auto variants = ListVariants(std::make_index_sequence<kIncrementVariants>());
  return variants[index % variants.size()];
}

}  // namespace traceanalyze::workloads
