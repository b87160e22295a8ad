// What a ring repeats of the stacks stays bounded, and covers every stack that can still be named.
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <future>
#include <memory>
#include <set>
#include <thread>

#include "collector/host/native_frames.h"
#include "collector/host/watched_thread.h"
#include "collector/output/standing_definitions.h"
#include "collector/stacks/stack_capture.h"
#include "stacks/full_table.h"

namespace traceanalyze::collector {
namespace {

class ForgettingTest : public ::testing::Test {
 protected:
  // Whether a part that began now would define the stack, with all its callers and frames.
  bool IsRepeated(StackId stack) {
    standing_.Take(journal_.Drain());
    std::set<uint64_t> frames;
    std::set<uint64_t> nodes = {kNoStack};
    for (const PendingChunk& chunk : standing_.Chunks()) {
      for (format::Decoder record(chunk.payload); record.Next();) {
        if (record.type() == format::RecordType::kFrame) {
          frames.insert(record.As<format::FrameRecord>().id);
        } else if (record.type() == format::RecordType::kStackNode) {
          const auto node = record.As<format::StackNodeRecord>();
          if (frames.contains(node.frame) && nodes.contains(node.caller)) nodes.insert(node.id);
        }
      }
    }
    return stack != kNoStack && nodes.contains(stack);
  }

  // `name_stack` gives the number of one and the same stack each time.
  void ExpectItIsAlwaysRepeated(auto name_stack) {
    for (int round = 0; round < 3; ++round) {
      const StackId stack = name_stack();
      EXPECT_TRUE(IsRepeated(stack)) << "round " << round;
      testing::MakeItForget(capture_.table());
      EXPECT_TRUE(IsRepeated(stack)) << "for a call that is still in progress";
    }
  }

  Journal journal_;
  StackCapture capture_{journal_};
  StandingDefinitions standing_;
};

TEST_F(ForgettingTest, BoundsWhatARingRepeats) {
  const StackId first = capture_.table().AddPython(std::array{PythonLine{.file = "first.py"}});
  std::array<uint64_t, 5> bytes = {};
  for (uint64_t& size : bytes) {
    testing::MakeItForget(capture_.table());
    standing_.Take(journal_.Drain());
    size = standing_.bytes();
  }
  EXPECT_FALSE(IsRepeated(first));
  EXPECT_LT(bytes.back(), bytes.front() * 1.1);
}

TEST_F(ForgettingTest, DefinesACallsStackAgain) {
  ExpectItIsAlwaysRepeated([&] { return capture_.Capture(ApiRole::kCopy, this, nullptr).id; });
}

TEST_F(ForgettingTest, DefinesASamplesStackAgain) {
  NativeFrames frames(capture_.table());
  const auto copy = std::make_unique<StackCopy>();
  copy->instruction = reinterpret_cast<uintptr_t>(&testing::MakeItForget);
  ExpectItIsAlwaysRepeated(
      [&] { return frames.Resolve(*copy, NativeFrames::Python::kNone).stack; });
}

TEST_F(ForgettingTest, DefinesAWaitingThreadsStackAgain) {
  std::promise<pid_t> id;
  std::promise<void> release;
  const std::jthread parked([&] {
    id.set_value(gettid());
    release.get_future().wait();
  });
  Journal samples;
  const std::shared_ptr<EventLog> log = samples.NewLog();
  PythonScene python(&capture_);
  NativeFrames native(capture_.table());
  LookContext context = {.clock = CLOCK_REALTIME,
                         .log = *log,
                         .python = python,
                         .stacks = &capture_.table(),
                         .native = &native,
                         .has_exact_cpu_time = true};
  WatchedThread thread({.id = id.get_future().get()}, context);
  // A long wait is written in pieces, so some soon has a stack.
  const auto await_stack = [&] {
    samples.Drain();
    for (int look = 0; look < 5000; ++look) {
      thread.Look(/*may_examine=*/true);
      for (const PendingChunk& chunk : samples.Drain()) {
        for (format::Decoder record(chunk.payload); record.Next();) {
          const auto sample = record.As<format::HostSampleRecord>();
          if (sample.duration > 0 && capture_.table().Knows(sample.native_stack)) return true;
        }
      }
      usleep(1000);
    }
    return false;
  };
  const bool shows_waits = await_stack();
  testing::MakeItForget(capture_.table());
  const bool is_renewed = shows_waits && await_stack();
  release.set_value();
  if (!shows_waits) GTEST_SKIP() << "/proc does not show system calls here";
  EXPECT_TRUE(is_renewed);
}

}  // namespace
}  // namespace traceanalyze::collector
