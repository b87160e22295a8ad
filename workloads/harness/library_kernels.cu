// A file of its own, because the driver loads each file as a separate module.

#include <array>
#include <utility>

#include "harness/kernels.h"
#include "harness/update_and_hold.cuh"

namespace traceanalyze::workloads {
namespace {

template <Word kVariant>
__global__ void LargeIncrement(Word* words, size_t count, int64_t nanos) {
  UpdateAndHold(count, nanos, [=](size_t i) { ++words[i]; });
  if (nanos >= 0) return;
  // Never reached. It gives the kernel several KiB of code to load, as real ones have.
  Word word = words[0];
#pragma unroll
  for (Word i = 0; i < 512; ++i) word = word * word + i + kVariant;
  words[0] = word;
}

template <Word... kVariants>
auto ListVariants(std::integer_sequence<Word, kVariants...>) {
  return std::array<IncrementKernel, sizeof...(kVariants)>{LargeIncrement<kVariants>...};
}

}  // namespace

IncrementKernel LibraryKernel(size_t index) {
  static const auto kernels = ListVariants(std::make_integer_sequence<Word, kLibraryKernels>());
  return kernels[index % kernels.size()];
}

}  // namespace traceanalyze::workloads
