#pragma once

#include <algorithm>
#include <iterator>
#include <vector>

namespace traceanalyze {

// A merge sort that merges only the parts of two halves that overlap.
template <typename Iterator, typename Before>
void MergeSortOverlaps(Iterator first, Iterator last, Before before) {
  constexpr int kFewRecords = 16;
  if (last - first <= kFewRecords) {
    for (Iterator next = first; next != last; ++next) {
      for (Iterator at = next; at != first && before(*at, *std::prev(at)); --at) {
        std::iter_swap(at, std::prev(at));
      }
    }
    return;
  }
  const Iterator middle = first + (last - first) / 2;
  MergeSortOverlaps(first, middle, before);
  MergeSortOverlaps(middle, last, before);
  if (!before(*middle, *std::prev(middle))) return;
  std::inplace_merge(std::upper_bound(first, middle, *middle, before), middle,
                     std::lower_bound(middle, last, *std::prev(middle), before), before);
}

// Sorts stably by `key(record)`. Records mostly come nearly in order, or as a few sorted tables,
// and then this takes linear time where std::sort would not.
template <typename Record, typename Allocator, typename Key>
void SortRecords(std::vector<Record, Allocator>& records, Key key) {
  MergeSortOverlaps(records.begin(), records.end(),
                    [&](const Record& a, const Record& b) { return key(a) < key(b); });
}

void SortByStart(auto& records) {
  SortRecords(records, [](const auto& record) { return record.time.start; });
}

}  // namespace traceanalyze
