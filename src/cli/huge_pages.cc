// Asks for huge pages behind every large allocation. A long trace's tables fill gigabytes, and with
// small pages their faults and TLB misses take a large part of an analysis.

#include <malloc.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <new>

#include "base/units.h"

namespace {

// Left to adapt, glibc keeps freed tables of up to 32 MiB, which adds a tenth to the peak.
[[maybe_unused]] const int kFreesLargeBlocksAtOnce = mallopt(M_MMAP_THRESHOLD, traceanalyze::kMiB);

}  // namespace

// Inlined into a unity build, these make GCC warn of a mismatch between new and free.
[[gnu::noinline]] void* operator new(std::size_t size) {
  constexpr uintptr_t kHugePage = 2 * traceanalyze::kMiB;
  void* block = std::malloc(size == 0 ? 1 : size);
  if (block == nullptr) throw std::bad_alloc();
  if (size >= 2 * kHugePage) {
    const auto address = reinterpret_cast<uintptr_t>(block);
    const uintptr_t first = (address + kHugePage - 1) / kHugePage * kHugePage;
    const uintptr_t last = (address + size) / kHugePage * kHugePage;
    madvise(reinterpret_cast<void*>(first), last - first, MADV_HUGEPAGE);
  }
  return block;
}

[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t) noexcept { std::free(block); }
