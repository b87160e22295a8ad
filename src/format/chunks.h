// A process's file: a header, then checksummed chunks of records, only ever appended.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "format/codec.h"

namespace traceanalyze::format {

// Changes only when a reader of the last version would misread a file.
inline constexpr uint32_t kVersion = 1;
inline constexpr std::string_view kFileExtension = ".tarec";
inline constexpr size_t kFileHeaderBytes = 16;
inline constexpr size_t kChunkHeaderBytes = 28;

// Writers end a chunk once its payload has this many bytes. It is the most that damage to one byte
// costs, give or take a record.
inline constexpr size_t kChunkTargetBytes = 64 << 10;

// Readers take in all chunks of one kind before any of the next.
enum class ChunkKind : uint32_t {
  kDefinitions,
  kEvents,      // From the program's threads.
  kActivities,  // From CUPTI's buffers.
  kIndex,       // Of the next chunk. See chunk_index.h.
};

// Makes a file's bytes, piece by piece. A copy remembers its place, for a write that may fail.
class FileEncoder {
 public:
  FileEncoder() = default;
  // For adding to a file that has this many chunks.
  explicit FileEncoder(uint32_t chunks) : next_sequence_(chunks) {}

  static std::string Header(uint32_t version = kVersion);

  // The next chunk, with its header.
  std::string Chunk(ChunkKind kind, uint32_t records, std::string_view payload);
  // The same, of all that `records` holds, which it empties.
  std::string Chunk(ChunkKind kind, Encoder& records);

  // The same, after an index of it if it can have one.
  std::string IndexedChunk(ChunkKind kind, uint32_t records, std::string_view payload);

 private:
  uint32_t next_sequence_ = 0;
};

// The version that a file starting with these bytes has, or nothing if it is no recording.
std::optional<uint32_t> FileVersion(std::string_view first_bytes);

struct ChunkView {
  ChunkKind kind = ChunkKind::kEvents;
  uint32_t records = 0;
  std::string_view payload;
  std::string_view index;        // The payload of its index, if it has one.
  std::optional<Interval> span;  // What that gives, for a reader that has looked.

  bool IsPassedOver() const { return payload.data() == index.data(); }
};

struct FileContents {
  std::vector<ChunkView> chunks;  // The intact ones, in order.
  uint64_t damaged_chunks = 0;    // Missing between those, or unreadable after them.
  bool ends_inside_chunk = false;
  uint32_t next_sequence = 0;
  Nanos latest_passed_over = 0;  // The last time in the chunks that were not wanted.
};

// Whether to read a chunk whose records lie in that span. Empty for all.
using SpanFilter = std::function<bool(Interval)>;

// Finds the intact chunks in a whole file's bytes, in time proportional to their number. A chunk
// that is not wanted is never touched, and its index stands in for its records. `on_position` is
// told how far it has come.
FileContents ScanFile(std::string_view file, const SpanFilter& is_wanted = {},
                      const std::function<void(size_t)>& on_position = {});

// The record that closes a file, and its text.
struct Ending {
  EndRecord record;
  std::string_view text;
};

// Nothing if the file is cut off.
std::optional<Ending> FindEnding(const FileContents& contents);

}  // namespace traceanalyze::format
