#include "trace/sort_records.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <utility>
#include <vector>

namespace traceanalyze {
namespace {

TEST(SortRecords, AgreesWithAStableSortAtEveryDegreeOfDisorder) {
  using Record = std::pair<size_t, size_t>;
  std::mt19937 random(1);
  for (const size_t disorder : {1, 3, 50, 100'000}) {
    for (const size_t size : {0, 1, 16, 17, 1000}) {
      std::vector<Record> records;
      for (size_t i = 0; i < size; ++i) records.emplace_back(i % 400 + random() % disorder, i);
      std::vector<Record> expected = records;
      std::ranges::stable_sort(expected, {}, &Record::first);
      SortRecords(records, [](const Record& record) { return record.first; });
      EXPECT_EQ(records, expected);
    }
  }
}

}  // namespace
}  // namespace traceanalyze
