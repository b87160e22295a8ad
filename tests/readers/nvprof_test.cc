#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "readers/imports.h"

namespace traceanalyze::testing {
namespace {

Trace ReadNvprofFixture() { return ReadContents(DatabaseFrom(ImportFixture("nvprof.sql"))); }

TEST(Nvprof, NamesCallsAndKeepsEveryNanosecond) {
  EXPECT_EQ(Listing(ReadNvprofFixture()),
            "op 499-802 , 8000 bytes, stream 1, call 0\n"
            "op 2999-4899 scale(float*), 0 bytes, stream 2, call 1\n"
            "op 5999-6099 , 64 bytes, stream 2, call 4294967295\n"
            "op 6999-7099 , 4096 bytes, stream 0, call 4294967295\n"
            "call 0-999 cudaMemcpy, stream 1, record 4294967295\n"
            "call 1999-2499 cudaLaunchKernel, stream 2, record 4294967295\n"
            "call 2599-2699 cudaEventRecord, stream 2, record 4294967295\n"
            "call 2799-4999 cudaEventSynchronize, stream 2, record 2\n"
            "range 0-5000 step\n");
}

TEST(Nvprof, UsesCuptisOwnNumbering) {
  const Trace trace = ReadNvprofFixture();
  ASSERT_EQ(trace.ops.size(), 4U);
  EXPECT_TRUE(trace.ops[0].IsPageable());
  EXPECT_EQ(trace.ops[0].channel, 9);
  EXPECT_EQ(trace.ops[0].channel_kind, ChannelKind::kCopy);
  EXPECT_TRUE(trace.ops[2].direction == Direction::kPeer);
  EXPECT_TRUE(trace.ops[3].direction == Direction::kDownload);
  EXPECT_TRUE(trace.ops[3].migration == Migration::kPrefetch);
}

TEST(Nvprof, ReadsDevicesStreamsAndThreads) {
  const Trace trace = ReadNvprofFixture();
  ASSERT_EQ(trace.devices.size(), 1U);
  EXPECT_EQ(trace.devices[0].name, "Old GPU");
  EXPECT_EQ(trace.devices[0].uuid, "00010203-0405-0607-0809-0a0b0c0d0eff");
  EXPECT_EQ(trace.streams.at(1).kind, StreamKind::kLegacy);
  EXPECT_EQ(trace.streams.at(2).kind, StreamKind::kNonBlocking);
  EXPECT_EQ(trace.threads.size(), 1U) << "a negative thread id is the marker's unsigned one";
}

}  // namespace
}  // namespace traceanalyze::testing
