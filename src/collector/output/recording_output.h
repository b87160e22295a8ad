#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "collector/output/recording_file.h"
#include "collector/output/standing_definitions.h"
#include "collector/settings.h"

namespace traceanalyze::collector {

// Where a process's records go: one file, or a ring of parts of which the oldest make room. With
// windows at intervals, each has its own folder. Not thread-safe.
class RecordingOutput {
 public:
  // Throws std::runtime_error if it cannot make the first file.
  explicit RecordingOutput(const Settings& settings);

  // The files in the folder that is being written.
  std::vector<std::string> CurrentPaths() const;

  // `drained` is when the chunks were taken from the journal, on the records' clock. Returns why
  // the recording must stop, if it must. A ring outlives a failed write: it drops those records,
  // and starts anew once it can.
  std::optional<std::string> Append(const std::vector<PendingChunk>& chunks, Nanos drained);
  void AppendEnd(format::EndRecord::Reason reason, std::string_view text = {});

  // Why a ring has dropped records, the first time that it has.
  std::optional<std::string> TakeTrouble() { return std::exchange(trouble_, std::nullopt); }

 private:
  struct OldPart {
    std::string path;
    uint64_t bytes = 0;
  };

  std::string CurrentFolder() const;
  void BeginPart(const std::string& folder);
  void MakeRoom(uint64_t bytes);
  void RemoveOldestPart();
  void NoteFailure(const std::string& reason);

  const Settings& settings_;
  std::optional<RecordingFile> file_;

  // The rest is for a ring.
  format::PartRecord next_part_;
  std::string folder_;  // Of file_.
  StandingDefinitions standing_;
  std::deque<OldPart> old_parts_;
  uint64_t old_bytes_ = 0;
  bool is_broken_ = false;  // file_ lacks records.
  bool has_failed_ = false;
  std::optional<std::string> trouble_;
};

}  // namespace traceanalyze::collector
