#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

#include "base/large_vector.h"

namespace traceanalyze {

// Makes room in an empty table. That takes only address space, but a guess may be far too high.
template <typename Row>
void ExpectRows(LargeVector<Row>& table, uint64_t rows) {
  constexpr uint64_t kMostBytes = uint64_t{64} << 20;
  if (table.empty()) table.reserve(std::min(rows, kMostBytes / sizeof(Row)));
}

// Gives the system the pages past a table's last row, which a huge page may have filled in.
// shrink_to_fit would hold the table twice.
template <typename Row>
void ReleaseSpareCapacity(LargeVector<Row>& table) {
  const uintptr_t page = getpagesize();
  const auto begin = reinterpret_cast<uintptr_t>(table.data());
  const uintptr_t first = (begin + table.size() * sizeof(Row) + page - 1) / page * page;
  const uintptr_t last = (begin + table.capacity() * sizeof(Row)) / page * page;
  if (first < last) madvise(reinterpret_cast<void*>(first), last - first, MADV_DONTNEED);
}

}  // namespace traceanalyze
