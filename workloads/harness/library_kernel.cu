// A file of its own, because the driver loads each file as a separate module.

#include "harness/kernels.h"
#include "harness/update_and_hold.cuh"

namespace traceanalyze::workloads {

// Initialized data makes the module as large as a library's, and unlike code is quick to compile.
__device__ Word library_table[4 << 20] = {1};

__global__ void LibraryIncrement(Word* words, size_t count, int64_t nanos) {
  UpdateAndHold(count, nanos, [=](size_t i) { words[i] += library_table[0]; });
}

}  // namespace traceanalyze::workloads
