#include "collector/deep/content_hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <memory>

#include "collector/process_memory.h"

namespace traceanalyze::collector {

uint64_t HashMemory(uint64_t address, uint64_t bytes) {
  return XXH3_64bits(reinterpret_cast<const void*>(address), bytes);
}

std::optional<uint64_t> TryHashMemory(uint64_t address, uint64_t bytes) {
  constexpr uint64_t kPieceBytes = 96 << 10;  // Stays in the cache, and under malloc's mmap limit.
  const auto piece = std::make_unique_for_overwrite<char[]>(std::min(bytes, kPieceBytes));
  XXH3_state_t state = {};
  XXH3_64bits_reset(&state);
  for (uint64_t done = 0; done < bytes; done += kPieceBytes) {
    const uint64_t size = std::min(bytes - done, kPieceBytes);
    if (!TryCopyMemory(piece.get(), address + done, size)) return {};
    XXH3_64bits_update(&state, piece.get(), size);
  }
  return XXH3_64bits_digest(&state);
}

}  // namespace traceanalyze::collector
