// Where a recording goes.
#pragma once

#include <filesystem>
#include <vector>

namespace traceanalyze {

// The processes' files in a folder and in those of its ranks, sorted.
std::vector<std::filesystem::path> RecordingFilesIn(const std::filesystem::path& folder);

// Those files, and the symbols and calibrations that were stored beside them.
std::vector<std::filesystem::path> RecordingPartsIn(const std::filesystem::path& folder);

// Removes the processes' files.
void RemoveRecordingFiles(const std::filesystem::path& folder);

// Makes the folder that a user named ready for a new recording, and returns its absolute path. In a
// parallel job that is a folder inside it, named by host and rank. Throws Error if it cannot be
// written, or holds a recording and not `replace`. It removes nothing.
std::filesystem::path PrepareRecordingFolder(const std::filesystem::path& named, bool replace);

// Hides the recording that a folder holds, if any, while a new one is made there, and puts it back
// unless it is discarded.
class EarlierRecording {
 public:
  explicit EarlierRecording(const std::filesystem::path& folder);  // Throws Error.
  EarlierRecording(const EarlierRecording&) = delete;
  EarlierRecording& operator=(const EarlierRecording&) = delete;
  ~EarlierRecording() { PutBack(); }

  bool exists() const { return !parts_.empty(); }
  void Discard();

 private:
  void PutBack();

  std::vector<std::filesystem::path> parts_;  // By their own names.
};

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
