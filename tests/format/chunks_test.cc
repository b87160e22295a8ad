#include "format/chunks.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

namespace traceanalyze::format {
namespace {

class Chunks : public ::testing::Test {
 protected:
  Chunks() {
    FileEncoder encoder;
    Encoder records;
    for (uint64_t i = 0; i < 3; ++i) {
      records.Add(StringRecord{i}, "\xF5TAC looks like a chunk's start");
      if (i == 2) records.Add(EndRecord{EndRecord::kStopped}, "why");
      chunks_.push_back(encoder.Chunk(ChunkKind::kDefinitions, records));
      ends_.push_back((file_ += chunks_.back()).size());
    }
  }

  std::string file_ = FileEncoder::Header();
  std::vector<std::string> chunks_;
  std::vector<size_t> ends_;
};

TEST_F(Chunks, AWholeFileEnds) {
  EXPECT_EQ(FileVersion(file_), kVersion);
  const FileContents contents = ScanFile(file_);
  EXPECT_EQ(contents.chunks.size(), 3);
  EXPECT_EQ(contents.damaged_chunks, 0);
  ASSERT_TRUE(FindEnding(contents));
  EXPECT_EQ(FindEnding(contents)->text, "why");
}

TEST_F(Chunks, ACutAnywhereKeepsTheWholeChunks) {
  for (size_t size = 0; size < file_.size(); ++size) {
    const FileContents contents = ScanFile(std::string_view(file_).substr(0, size));
    ASSERT_EQ(contents.chunks.size(), std::ranges::upper_bound(ends_, size) - ends_.begin());
    ASSERT_EQ(contents.damaged_chunks, 0);
    ASSERT_FALSE(FindEnding(contents));
  }
}

TEST_F(Chunks, AFlippedBitCostsOneChunk) {
  for (size_t bit = 8 * kFileHeaderBytes; bit < 8 * file_.size(); ++bit) {
    std::string damaged = file_;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
    const FileContents contents = ScanFile(damaged);
    ASSERT_EQ(contents.chunks.size(), 2) << bit;
    ASSERT_EQ(contents.damaged_chunks, 1) << bit;
  }
}

TEST_F(Chunks, AMissingChunkIsCounted) {
  EXPECT_EQ(ScanFile(FileEncoder::Header() + chunks_[0] + chunks_[2]).damaged_chunks, 1);
}

TEST_F(Chunks, ARepeatedChunkIsReadOnce) {
  const std::string twice = file_ + file_;
  const FileContents contents = ScanFile(twice);
  EXPECT_EQ(contents.chunks.size(), 3);
  EXPECT_GT(contents.damaged_chunks, 0);
}

}  // namespace
}  // namespace traceanalyze::format
