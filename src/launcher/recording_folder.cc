#include "launcher/recording_folder.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include "base/error.h"
#include "format/chunks.h"
#include "format/environment.h"
#include "symbols/symbol_file.h"

namespace traceanalyze {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> EntriesOf(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  return entries;
}

Error CannotRecordIn(const fs::path& folder, const std::error_code& error, const char* next_step) {
  return {ExitCode::kLauncherFailed, "cannot record in " + folder.string() + ": " + error.message(),
          next_step};
}

// Removes a process's file with what was stored beside it: its symbols, and calibrations.
void RemoveRecordingFile(const fs::path& file) {
  std::error_code error;
  fs::remove(file, error);
  if (error) throw CannotRecordIn(file.parent_path(), error, "Name another folder.");
  fs::remove(SymbolFileOf(file), error);
  for (const fs::path& other : EntriesOf(file.parent_path())) {
    if (other.extension() == ".calibration") fs::remove(other, error);
  }
}

// A folder's permissions do not tell: the disk may be full or read-only.
std::error_code TryWritingIn(const fs::path& folder) {
  std::string probe = folder / ".probe-XXXXXX";
  const int descriptor = mkstemp(probe.data());
  const bool written = descriptor >= 0 && write(descriptor, "", 1) == 1;
  const std::error_code error(written ? 0 : errno, std::generic_category());
  if (descriptor >= 0) {
    close(descriptor);
    unlink(probe.c_str());
  }
  return error;
}

}  // namespace

std::vector<fs::path> RecordingFilesIn(const fs::path& folder) {
  std::vector<fs::path> files = EntriesOf(folder);
  for (size_t i = 0, top_level = files.size(); i < top_level; ++i) {
    if (files[i].filename().string().find("-rank") == std::string::npos) continue;
    const std::vector<fs::path> inside = EntriesOf(files[i]);
    files.insert(files.end(), inside.begin(), inside.end());
  }
  std::erase_if(files,
                [](const fs::path& file) { return file.extension() != format::kFileExtension; });
  std::ranges::sort(files);
  return files;
}

void RemoveRecording(const fs::path& folder) {
  for (const fs::path& file : RecordingFilesIn(folder)) RemoveRecordingFile(file);
}

fs::path PrepareRecordingFolder(const fs::path& named, bool replace) {
  if (named.empty()) {
    throw Error(ExitCode::kUsage, "the recording's folder has an empty name", "Name a folder.");
  }
  const fs::path folder = format::JobRank() ? named / format::PlaceName() : named;
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error) error = TryWritingIn(folder);
  if (error) throw CannotRecordIn(folder, error, "Name a folder that you can write in.");

  if (!replace && !RecordingFilesIn(folder).empty()) {
    throw Error(ExitCode::kLauncherFailed, folder.string() + " already holds a recording",
                "Name another folder, or add --force to replace that recording.");
  }
  if (replace) RemoveRecording(folder);
  return fs::absolute(folder);
}

TemporaryRecordingFolder::TemporaryRecordingFolder() {
  const char* parent = std::getenv("TMPDIR");
  if (parent == nullptr || *parent == '\0') parent = "/tmp";
  std::string name = fs::absolute(parent) / "traceanalyze-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw CannotRecordIn(parent, {errno, std::generic_category()},
                         "Set TMPDIR to a folder that you can write in.");
  }
  path_ = name;
}

TemporaryRecordingFolder::~TemporaryRecordingFolder() {
  std::error_code ignored;
  if (!kept_) fs::remove_all(path_, ignored);
}

}  // namespace traceanalyze
