#include "collector/deep/content_hash.h"

#include <sys/uio.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <memory>

namespace traceanalyze::collector {

uint64_t HashMemory(uint64_t address, uint64_t bytes) {
  return XXH3_64bits(reinterpret_cast<const void*>(address), bytes);
}

std::optional<uint64_t> TryHashMemory(uint64_t address, uint64_t bytes) {
  constexpr uint64_t kPieceBytes = 96 << 10;  // Stays in the cache, and under malloc's mmap limit.
  const auto piece = std::make_unique_for_overwrite<char[]>(std::min(bytes, kPieceBytes));
  const pid_t self = getpid();
  XXH3_state_t state = {};
  XXH3_64bits_reset(&state);
  for (uint64_t done = 0; done < bytes; done += kPieceBytes) {
    const iovec to = {piece.get(), std::min(bytes - done, kPieceBytes)};
    const iovec from = {reinterpret_cast<void*>(address + done), to.iov_len};
    if (process_vm_readv(self, &to, 1, &from, 1, 0) != static_cast<ssize_t>(to.iov_len)) return {};
    XXH3_64bits_update(&state, piece.get(), to.iov_len);
  }
  return XXH3_64bits_digest(&state);
}

}  // namespace traceanalyze::collector
