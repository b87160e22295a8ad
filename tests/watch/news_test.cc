#include "watch/news.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace traceanalyze {
namespace {

TEST(News, CallsAFindingGoneOnlyIfTheWindowHasAllItsRecords) {
  const Summary before = {
      .is_complete = true,
      .kind = "serialization",
      .judged = 100,
      .findings = {{.rule = "single-stream", .is_warning = true, .weight = 14}}};
  EXPECT_THAT(NewsOf({.is_complete = true, .kind = "link"}, &before),
              ::testing::EndsWith("(was serialized); gone: single-stream"));
  EXPECT_THAT(NewsOf({.is_complete = false, .kind = "link"}, &before),
              ::testing::EndsWith("(was serialized); some records are missing"));
}

TEST(News, SaysIfAWindowWithoutWorkMayOnlyHaveLostIt) {
  const Summary before = {.judged = 100,
                          .findings = {{.rule = "host-sync", .is_warning = true, .weight = 14}}};
  EXPECT_EQ(NewsOf({.is_complete = true, .is_empty = true}, &before), "no GPU work");
  EXPECT_EQ(NewsOf({.is_complete = false, .is_empty = true}, &before),
            "no GPU work; some records are missing");
}

}  // namespace
}  // namespace traceanalyze
