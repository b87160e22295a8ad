// Where a recording goes.
#pragma once

#include <filesystem>
#include <vector>

namespace traceanalyze {

// The processes' files in a folder and in those of its ranks, sorted.
std::vector<std::filesystem::path> RecordingFilesIn(const std::filesystem::path& folder);

// Removes those files, and what was stored beside them. Throws Error.
void RemoveRecording(const std::filesystem::path& folder);

// Makes the folder that a user named ready for a new recording, and returns its absolute path. In a
// parallel job that is a folder inside it, named by host and rank. Throws Error if it cannot be
// written, or holds a recording and not `replace`.
std::filesystem::path PrepareRecordingFolder(const std::filesystem::path& named, bool replace);

// A new, private folder under TMPDIR, removed with this object unless it is kept.
class TemporaryRecordingFolder {
 public:
  TemporaryRecordingFolder();  // Throws Error.
  TemporaryRecordingFolder(const TemporaryRecordingFolder&) = delete;
  TemporaryRecordingFolder& operator=(const TemporaryRecordingFolder&) = delete;
  ~TemporaryRecordingFolder();

  const std::filesystem::path& path() const { return path_; }
  void Keep() { kept_ = true; }

 private:
  std::filesystem::path path_;
  bool kept_ = false;
};

}  // namespace traceanalyze
