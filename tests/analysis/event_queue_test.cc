#include "analysis/replay/event_queue.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace traceanalyze {
namespace {

TEST(EventQueue, GivesTheEarliestHoweverManyWait) {
  std::mt19937 random(1);
  EventQueue<unsigned> queue;
  std::multiset<unsigned> waiting;
  for (int turn = 0; turn < 20'000; ++turn) {
    const bool is_filling = turn / 500 % 2 == 0;
    if (waiting.empty() || random() % 4 < (is_filling ? 3U : 1U)) {
      queue.Push(*waiting.insert(random() % 1000));
    } else {
      ASSERT_EQ(queue.Pop(), waiting.extract(waiting.begin()).value());
    }
    ASSERT_EQ(queue.empty(), waiting.empty());
  }
}

}  // namespace
}  // namespace traceanalyze
