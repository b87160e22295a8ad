#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "format/chunks.h"

namespace traceanalyze::testing {

// Builds the bytes of a recording's file, in chunks that end where the test says.
class ChunkedFile {
 public:
  explicit ChunkedFile(bool is_indexed) : is_indexed_(is_indexed) {}

  // Returns how many records the open chunk of that kind now has.
  template <format::Record T>
  uint32_t Add(format::ChunkKind kind, const T& record, std::string_view text) {
    format::Encoder& chunk = chunks_[static_cast<size_t>(kind)];
    chunk.Add(record, text);
    return chunk.records();
  }

  void Flush(format::ChunkKind kind) {
    format::Encoder& chunk = chunks_[static_cast<size_t>(kind)];
    const uint32_t records = chunk.records();
    if (records == 0) return;
    bytes_ +=
        is_indexed_ ? file_.IndexedChunk(kind, records, chunk.Take()) : file_.Chunk(kind, chunk);
  }

  const std::string& bytes() const { return bytes_; }

 private:
  const bool is_indexed_;
  format::FileEncoder file_;
  std::array<format::Encoder, 3> chunks_;
  std::string bytes_ = format::FileEncoder::Header();
};

}  // namespace traceanalyze::testing
