#include "launcher/recording_folder.h"

#include <absl/strings/ascii.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <iterator>
#include <optional>
#include <set>
#include <string>
#include <system_error>
#include <utility>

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
  if (error == std::errc::file_too_large) next_step = "Raise the limit that ulimit -f shows.";
  return {ExitCode::kLauncherFailed, "cannot record in " + folder.string() + ": " + error.message(),
          next_step};
}

// A rank's folder is HOST-rankN, and its files begin with HOST-rank too, which tells it from a
// user's own, such as lora-rank8. Returns that beginning.
std::optional<std::string> RankFilePrefix(const fs::path& folder) {
  std::string name = folder.filename();
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  if (digits == name.size()) return {};
  name.resize(digits);
  if (std::error_code gone; !name.ends_with("-rank") || fs::is_symlink(folder, gone)) return {};
  return name;
}

// A stored calibration is named by its GPU's UUID.
bool IsStoredCalibration(const fs::path& file) {
  std::string shape = file.stem();
  std::ranges::replace_if(shape, absl::ascii_isxdigit, '0');
  return file.extension() == ".calibration" && shape == "00000000-0000-0000-0000-000000000000";
}

fs::path HiddenName(const fs::path& part) {
  return part.parent_path() / ("." + part.filename().string() + ".replaced");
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
  std::vector<fs::path> files;
  const auto add = [&](const fs::path& file, const std::string& prefix) {
    std::error_code gone;
    if (file.extension() == format::kFileExtension &&
        file.filename().string().starts_with(prefix) && fs::is_regular_file(file, gone)) {
      files.push_back(file);
    }
  };
  for (const fs::path& entry : EntriesOf(folder)) {
    add(entry, "");
    if (const std::optional<std::string> prefix = RankFilePrefix(entry)) {
      for (const fs::path& file : EntriesOf(entry)) add(file, *prefix);
    }
  }
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> RecordingPartsIn(const fs::path& folder) {
  std::vector<fs::path> parts;
  std::set<fs::path> folders;
  for (const fs::path& file : RecordingFilesIn(folder)) {
    parts.push_back(file);
    if (std::error_code gone; fs::exists(SymbolFileOf(file), gone)) {
      parts.push_back(SymbolFileOf(file));
    }
    folders.insert(file.parent_path());
  }
  for (const fs::path& holder : folders) {
    std::ranges::copy_if(EntriesOf(holder), std::back_inserter(parts), IsStoredCalibration);
  }
  return parts;
}

void RemoveRecordingFiles(const fs::path& folder) {
  for (const fs::path& file : RecordingFilesIn(folder)) unlink(file.c_str());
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
  return fs::absolute(folder);
}

EarlierRecording::EarlierRecording(const fs::path& folder) {
  for (const fs::path& part : RecordingPartsIn(folder)) {
    std::error_code error;
    fs::rename(part, HiddenName(part), error);
    if (error) {
      PutBack();
      throw CannotRecordIn(part.parent_path(), error, "Name another folder.");
    }
    parts_.push_back(part);
  }
}

void EarlierRecording::Discard() {
  for (const fs::path& part : std::exchange(parts_, {})) unlink(HiddenName(part).c_str());
}

void EarlierRecording::PutBack() {
  std::error_code ignored;
  for (const fs::path& part : parts_) fs::rename(HiddenName(part), part, ignored);
}

TemporaryRecordingFolder::TemporaryRecordingFolder() {
  const char* parent = std::getenv("TMPDIR");
  if (parent == nullptr || *parent == '\0') parent = "/tmp";
  std::string name = fs::absolute(parent) / "traceanalyze-XXXXXX";
  std::error_code error = TryWritingIn(parent);
  if (!error && mkdtemp(name.data()) == nullptr) error.assign(errno, std::generic_category());
  if (error) throw CannotRecordIn(parent, error, "Set TMPDIR to a folder that you can write in.");
  path_ = name;
}

TemporaryRecordingFolder::~TemporaryRecordingFolder() {
  std::error_code ignored;
  if (!kept_) fs::remove_all(path_, ignored);
}

}  // namespace traceanalyze
