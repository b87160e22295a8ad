#include "harness/kernels.h"
#include "harness/update_and_hold.cuh"

namespace traceanalyze::workloads {

__global__ void Increment(Word* words, size_t count, int64_t nanos) {
  UpdateAndHold(count, nanos, [=](size_t i) { ++words[i]; });
}

__global__ void AddWeights(Word* words, const Word* weights, size_t count, int64_t nanos) {
  UpdateAndHold(count, nanos, [=](size_t i) { words[i] += weights[i]; });
}

__global__ void ReadLastWord(const Word* words, size_t count, Word* seen) {
  if (threadIdx.x == 0) *seen = words[count - 1];
}

}  // namespace traceanalyze::workloads
