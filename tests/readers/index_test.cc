// A recording's index saves reading, and changes no result.
#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "format/chunks.h"
#include "readers/imports.h"
#include "support/chunked_file.h"
#include "support/program.h"

namespace traceanalyze::testing {
namespace {

using format::ChunkKind;

constexpr uint64_t kRunStart = 1'750'000'000 * uint64_t{kSecond};

// A minute of launches, with ranges and kernels of any length, in chunks that end at random.
class RandomRecording {
 public:
  RandomRecording(unsigned seed, bool is_indexed) : random_(seed), file_(is_indexed) {
    Add(ChunkKind::kDefinitions, format::StringRecord{1}, "cudaLaunchKernel");
    Add(ChunkKind::kDefinitions, format::StringRecord{2}, "work");
    Add(ChunkKind::kDefinitions, format::ProcessRecord{.pid = 1, .cupti_version = 130001});
    file_.Flush(ChunkKind::kDefinitions);
    for (uint64_t number = 1; number <= 600; ++number) Launch(number);
    file_.Flush(ChunkKind::kEvents);
    file_.Flush(ChunkKind::kActivities);
    Add(ChunkKind::kDefinitions, format::EndRecord{});
    file_.Flush(ChunkKind::kDefinitions);
  }

  const std::string& bytes() const { return file_.bytes(); }

 private:
  void Launch(uint64_t number) {
    const uint64_t now = kRunStart + number * 100 * kMillisecond;
    if (random_() % 20 == 0) {
      open_ranges_.push_back(number);
      const uint64_t name = number % 2 == 0 ? 2 : 0;
      Add(ChunkKind::kEvents, format::RangeStartRecord{now - 1, number, name, /*thread=*/1},
          name == 0 ? absl::StrCat("request ", number) : "");
    } else if (random_() % 20 == 0 && !open_ranges_.empty()) {
      Add(ChunkKind::kEvents, format::RangeEndRecord{now - 1, open_ranges_.back()});
      open_ranges_.pop_back();
    }
    if (random_() % 500 == 0) Add(ChunkKind::kEvents, format::LossRecord{.dropped = 1});
    Add(ChunkKind::kEvents, format::CallRecord{now, 10, number, /*name=*/1});
    const uint64_t duration = random_() % 50 == 0 ? 9 * kSecond : 1000;
    Add(ChunkKind::kActivities, format::KernelRecord{now + 20, duration, number, /*name=*/2});
  }

  template <format::Record T>
  void Add(ChunkKind kind, const T& record, std::string_view text = {}) {
    file_.Add(kind, record, text);
    if (kind != ChunkKind::kDefinitions && random_() % 15 == 0) file_.Flush(kind);
  }

  std::mt19937 random_;
  ChunkedFile file_;
  std::vector<uint64_t> open_ranges_;
};

std::vector<std::string> RecordsOf(const Trace& trace) {
  std::vector<std::string> lines = {absl::StrCat("dropped ", trace.losses[Loss::kDroppedRecords]),
                                    absl::StrCat("incomplete ", int{trace.losses.Any()})};
  const auto add = [&](const char* what, const auto& records) {
    for (const auto& record : records) {
      lines.push_back(absl::StrCat(what, record.time.start, " to ", record.time.end));
    }
  };
  add("op ", trace.ops);
  add("call ", trace.calls);
  add("range ", trace.ranges);
  for (const Range& range : trace.ranges) lines.emplace_back(trace.strings[range.name]);
  return lines;
}

TEST(RecordingIndex, ChangesNoSlice) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    const std::string plain = RandomRecording(seed, false).bytes();
    const std::string indexed = RandomRecording(seed, true).bytes();
    const Nanos from = Nanos{seed} * 1'400 * kMillisecond;
    for (const ReadOptions& options :
         {ReadOptions{}, ReadOptions{.from = from, .to = from + 2 * kSecond},
          ReadOptions{.since = kRunStart + from}}) {
      EXPECT_EQ(RecordsOf(ReadContents(indexed, options)), RecordsOf(ReadContents(plain, options)))
          << "seed " << seed;
    }
  }
}

TEST(RecordingIndex, KeepsASliceFromTouchingOtherChunks) {
  std::string bytes = RandomRecording(1, true).bytes();
  const format::FileContents contents = format::ScanFile(bytes);
  bytes[contents.chunks[contents.chunks.size() * 2 / 3].payload.data() - bytes.data()] ^= 1;
  const auto damaged = [&](const ReadOptions& options) {
    return ReadContents(bytes, options).losses[Loss::kDamagedChunks];
  };
  EXPECT_EQ(damaged({}), 1);
  EXPECT_EQ(damaged({.from = 10 * kSecond, .to = 12 * kSecond}), 0);
  EXPECT_EQ(damaged({.from = 30 * kSecond, .to = 50 * kSecond}), 1);
}

TEST(Since, BeginsARecordingLaterAndRefusesOtherTraces) {
  const Trace trace =
      ReadContents(RandomRecording(1, true).bytes(), {.since = kRunStart + 59'050 * kMillisecond});
  EXPECT_EQ(trace.ops.size(), 10);
  EXPECT_LE(trace.calls.front().time.start, 1);
  const Outcome other = RunTraceanalyze(
      {"analyze", SourceRoot() / "tests/fixtures/imports/pytorch-2025.json", "--since=1"});
  EXPECT_EQ(other.status, 2);
  EXPECT_THAT(other.err, ::testing::HasSubstr("--since is for recordings"));
}

}  // namespace
}  // namespace traceanalyze::testing
