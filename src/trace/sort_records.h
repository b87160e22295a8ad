#pragma once

#include <algorithm>
#include <vector>

namespace traceanalyze {

// Sorts by `key(record)`, in place. Records often come in order, and then cost one pass.
template <typename Record, typename Key>
void SortRecords(std::vector<Record>& records, Key key) {
  const auto before = [&](const Record& a, const Record& b) { return key(a) < key(b); };
  if (!std::is_sorted(records.begin(), records.end(), before)) {
    std::sort(records.begin(), records.end(), before);
  }
}

}  // namespace traceanalyze
