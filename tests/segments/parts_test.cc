#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/statistics.h"
#include "segments/distribution.h"
#include "segments/in_order.h"

namespace traceanalyze {
namespace {

TEST(Distribution, GivesTheQuantilesOfItsParts) {
  std::mt19937_64 random(1);
  std::vector<Nanos> values;
  Distribution all;
  for (int part = 0; part < 10; ++part) {
    Distribution some;
    for (int value = 0; value < 999; ++value) {
      some.AddRounded(values.emplace_back(random() % (kMicrosecond << (2 * part))));
    }
    all.Add(some);
  }
  for (const double fraction : {0.01, 0.5, 0.99, 1.0}) {
    const auto exact = static_cast<double>(Quantile(values, fraction));
    EXPECT_NEAR(all.Quantile(fraction), exact, exact / 4000);
  }
}

TEST(WorkInOrder, FinishesInOrderOnAnyThreads) {
  std::vector<size_t> expected(500);
  std::iota(expected.begin(), expected.end(), 0);
  for (const size_t threads : {1, 3, 16}) {
    std::vector<size_t> finished;
    WorkInOrder(expected.size(), threads,
                [&](size_t number) { return [&, number] { finished.push_back(number); }; });
    EXPECT_EQ(finished, expected);
  }
}

TEST(WorkInOrder, ThrowsTheEarliestErrorAndFinishesNothingAfterIt) {
  size_t finished = 0;
  const auto work = [&](size_t number) {
    if (number >= 40) throw std::runtime_error(std::to_string(number));
    return [&] { ++finished; };
  };
  try {
    WorkInOrder(100, 8, work);
    ADD_FAILURE() << "Nothing was thrown.";
  } catch (const std::runtime_error& error) {
    EXPECT_STREQ(error.what(), "40");
  }
  EXPECT_EQ(finished, 40);
}

}  // namespace
}  // namespace traceanalyze
