#include "hazards/overlap.h"

#include <algorithm>
#include <cstdint>

namespace traceanalyze {
namespace {

uint64_t FirstRowEndingAfter(const MemoryRange& range, uint64_t address) {
  const uint64_t first_end = range.address + range.row_bytes;
  if (address < first_end) return 0;
  return range.rows == 1 ? 1 : (address - first_end) / range.pitch + 1;
}

}  // namespace

std::optional<MemoryRange> FirstOverlap(const MemoryRange& a, const MemoryRange& b) {
  if (a.rows > b.rows) return FirstOverlap(b, a);
  // Rows of one pitch meet in the same way every time, once both ranges have begun.
  const uint64_t rows_to_try = a.pitch == b.pitch ? 2 : 1024;
  const uint64_t first_row = FirstRowEndingAfter(a, b.address);
  for (uint64_t row = first_row; row < std::min(a.rows, first_row + rows_to_try); ++row) {
    const uint64_t start = a.address + row * a.pitch;
    const uint64_t other_row = FirstRowEndingAfter(b, start);
    if (other_row >= b.rows) break;
    const uint64_t other_start = b.address + other_row * b.pitch;
    const uint64_t from = std::max(start, other_start);
    const uint64_t to = std::min(start + a.row_bytes, other_start + b.row_bytes);
    if (from < to) return MemoryRange{from, to - from};
  }
  return std::nullopt;
}

bool Covers(const MemoryRange& outer, const MemoryRange& inner) {
  return outer == inner ||
         (outer.rows == 1 && outer.address <= inner.address && inner.end() <= outer.end());
}

}  // namespace traceanalyze
