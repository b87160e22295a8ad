#pragma once

#include <algorithm>
#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/chunks.h"
#include "symbols/recorded_stacks.h"

namespace traceanalyze {

// One process's file, mapped into memory, with its intact chunks found.
class RecordingFile {
 public:
  // Throws Error if it cannot be read, or has a newer format.
  explicit RecordingFile(std::filesystem::path path, const format::SpanFilter& is_wanted = {});

  const std::filesystem::path& path() const { return path_; }
  const format::FileContents& contents() const { return contents_; }
  const std::optional<format::Ending>& ending() const { return ending_; }
  bool EndsWith(format::EndRecord::Reason reason) const {
    return ending_ && ending_->record.reason == reason;
  }

  // Nothing unless it is one of a ring's parts. After Join, that of the first.
  const std::optional<format::PartRecord>& part() const { return part_; }
  // Takes in the part that continues it, so that the two read as one file.
  void Join(const RecordingFile& next);

  // Readies it to be read in parts, again and again: indexes the chunks that were written without
  // an index, and takes into memory what every part needs.
  void Catalog();
  // After that, a copy in which indexes stand in for the chunks that are not wanted.
  RecordingFile Only(const std::function<bool(format::ChunkKind, Interval)>& is_wanted) const;
  // The last time in all chunks that indexes stand in for.
  Nanos latest_unread() const { return std::max(contents_.latest_passed_over, latest_left_out_); }
  // The pages that were read no longer count as the process's memory, until they are read again.
  void ReleasePages() const;

  // Calls `visit` with a format::Decoder at each record in chunks of that kind. Returns how many
  // chunks held bytes that were no record.
  template <typename Visit>
  uint64_t ForEachRecord(format::ChunkKind kind, Visit visit) const {
    uint64_t malformed = 0;
    for (const format::ChunkView& chunk : contents_.chunks) {
      if (chunk.kind != kind) continue;
      format::Decoder decoder(chunk.payload);
      while (decoder.Next()) visit(decoder);
      malformed += uint64_t{decoder.malformed()};
    }
    return malformed;
  }

  uint64_t CountRecords(format::ChunkKind kind) const;  // In the chunks that will be read.

  // The UUIDs of the devices that the process could see.
  std::vector<std::string> DeviceUuids() const;
  bool IsDeep() const;
  RecordedStacks Stacks() const;

 private:
  struct Mapping {
    std::shared_ptr<void> start;
    size_t size = 0;
  };
  // What Catalog keeps, which copies share.
  struct Catalogued {
    std::deque<std::string> payloads;
    RecordedStacks stacks;
  };

  std::string_view Map();

  std::filesystem::path path_;
  std::vector<Mapping> mappings_;
  std::shared_ptr<const Catalogued> catalogued_;
  bool is_joined_ = false;
  Nanos latest_left_out_ = 0;
  std::optional<format::PartRecord> part_;
  format::FileContents contents_;
  std::optional<format::Ending> ending_;
};

// Gives a file with the chunks that are wanted. Throws Error.
using RecordingOpener =
    std::function<RecordingFile(const std::filesystem::path&, const format::SpanFilter&)>;

inline RecordingFile OpenRecordingFile(const std::filesystem::path& path,
                                       const format::SpanFilter& is_wanted) {
  return RecordingFile(path, is_wanted);
}

}  // namespace traceanalyze
