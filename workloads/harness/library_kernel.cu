// A file of its own, because the driver loads each file as a separate module.

#include "harness/kernels.h"
#include "harness/update_and_hold.cuh"

namespace traceanalyze::workloads {

// All zeros. It makes the module as large as a library's, and costs nothing to compile.
constexpr size_t kTableWords = 8 << 20;
__device__ Word library_table[kTableWords];

__global__ void LibraryIncrement(Word* words, size_t count, int64_t nanos) {
  UpdateAndHold(count, nanos, [=](size_t i) { words[i] += 1 + library_table[i % kTableWords]; });
}

}  // namespace traceanalyze::workloads
