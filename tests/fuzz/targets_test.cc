#include "fuzz/targets.h"

#include <gtest/gtest.h>

#include <random>
#include <string>

namespace traceanalyze::testing {
namespace {

TEST(FuzzTargets, AcceptTheirSeedsAndSurviveRandomDamage) {
  std::mt19937 random(1);
  for (const FuzzTarget& target : FuzzTargets()) {
    for (const std::string& seed : target.seeds()) {
      EXPECT_TRUE(target.run(seed)) << target.name;
      std::string input = seed;
      for (int round = 0; round < 10; ++round) {
        input[random() % input.size()] = static_cast<char>(random());
        target.run(input);
      }
    }
  }
}

}  // namespace
}  // namespace traceanalyze::testing
