#include "hazards/overlap.h"

#include <gtest/gtest.h>

#include <bit>
#include <cstdint>
#include <random>

namespace traceanalyze {
namespace {

uint64_t BitsOf(const MemoryRange& range) {
  uint64_t bits = 0;
  for (uint64_t row = 0; row < range.rows; ++row) {
    bits |= ((uint64_t{1} << range.row_bytes) - 1) << (range.address + row * range.pitch);
  }
  return bits;
}

TEST(OverlapTest, AgreesWithComparingEveryByte) {
  std::mt19937 random(1);
  const auto random_range = [&] {
    const uint64_t width = 1 + random() % 5;
    return MemoryRange{random() % 20, width, 1 + random() % 5, width + random() % 4};
  };
  for (int round = 0; round < 100'000; ++round) {
    const MemoryRange a = random_range();
    const MemoryRange b = random_range();
    const uint64_t both = BitsOf(a) & BitsOf(b);
    const auto overlap = FirstOverlap(a, b);
    ASSERT_EQ(overlap.has_value(), both != 0) << round;
    if (!overlap) continue;
    ASSERT_EQ(overlap->address, std::countr_zero(both)) << round;
    ASSERT_EQ(BitsOf(*overlap) & ~both, 0) << round;
    ASSERT_TRUE(!Covers(a, b) || both == BitsOf(b)) << round;
  }
}

}  // namespace
}  // namespace traceanalyze
