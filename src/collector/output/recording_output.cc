#include "collector/output/recording_output.h"

#include <unistd.h>

#include <stdexcept>

#include "collector/system/clock.h"
#include "collector/system/loaded_libraries.h"
#include "format/parts.h"

namespace traceanalyze::collector {
namespace {

// Removing one part then loses little of what is kept.
constexpr uint64_t kPartsOfARing = 8;
// Beyond this share of a ring, it would keep little but copies of them.
constexpr uint64_t kShareOfDefinitions = 4;

uint64_t BytesOf(const std::vector<PendingChunk>& chunks) {
  constexpr uint64_t kRoomForHeadersAndIndex = 256;
  uint64_t bytes = 0;
  for (const PendingChunk& chunk : chunks) bytes += kRoomForHeadersAndIndex + chunk.payload.size();
  return bytes;
}

}  // namespace

RecordingOutput::RecordingOutput(const Settings& settings) : settings_(settings) {
  if (!settings.kept_bytes) {
    file_.emplace(settings.folder, settings.max_bytes);
    return;
  }
  next_part_.run = static_cast<uint64_t>(ReadClock()) + static_cast<uint64_t>(getpid());
  BeginPart(CurrentFolder());
}

std::string RecordingOutput::CurrentFolder() const {
  const std::optional<Nanos> every = settings_.window.every;
  if (!every) return settings_.folder;
  return settings_.folder + "/" + format::WindowFolderName(ReadClock() / *every * *every);
}

std::vector<std::string> RecordingOutput::CurrentPaths() const {
  std::vector<std::string> paths = {file_->path()};
  for (auto part = old_parts_.rbegin();
       part != old_parts_.rend() && part->path.starts_with(folder_); ++part) {
    paths.push_back(part->path);
  }
  return paths;
}

std::optional<std::string> RecordingOutput::Append(const std::vector<PendingChunk>& chunks,
                                                   Nanos drained) {
  if (!settings_.kept_bytes) return file_->Append(chunks);
  if (standing_.bytes() > *settings_.kept_bytes / kShareOfDefinitions) {
    return "its names, stacks and graphs alone have " + std::to_string(standing_.bytes()) +
           " bytes, which is over a quarter of what may be kept";
  }

  const std::string folder = CurrentFolder();
  const bool is_full =
      file_->size() >= 2 * standing_.bytes() + *settings_.kept_bytes / kPartsOfARing;
  try {
    if (folder != folder_ || (!chunks.empty() && (is_full || is_broken_))) BeginPart(folder);
    MakeRoom(BytesOf(chunks));
    if (const auto problem = is_broken_ ? std::nullopt : file_->Append(chunks))
      NoteFailure(*problem);
  } catch (const std::runtime_error& failure) {
    folder_ = folder;
    NoteFailure(failure.what());
  }
  standing_.Take(chunks);
  next_part_.begins = static_cast<uint64_t>(drained);
  return std::nullopt;
}

void RecordingOutput::AppendEnd(format::EndRecord::Reason reason, std::string_view text) {
  if (!is_broken_) file_->AppendEnd(reason, text);
}

void RecordingOutput::BeginPart(const std::string& folder) {
  AppendEnd(format::EndRecord::kContinued);
  MakeRoom(standing_.bytes());
  next_part_.open = standing_.is_open().value_or(true);
  const std::vector<PendingChunk> repeated = standing_.Chunks();
  next_part_.repeated_chunks = repeated.size();
  format::Encoder first;
  first.Add(next_part_);

  RecordingFile file(folder, UINT64_MAX, format::PartSuffix(next_part_.run, next_part_.number));
  std::optional<std::string> problem =
      file.Append({{format::ChunkKind::kDefinitions, 1, first.Take()}});
  if (!problem) problem = file.Append(repeated);
  if (problem) {
    unlink(file.path().c_str());
    throw std::runtime_error(*problem);
  }
  if (file_) {
    old_parts_.push_back({file_->path(), file_->size()});
    old_bytes_ += file_->size();
  }
  file_ = std::move(file);
  folder_ = folder;
  is_broken_ = false;
  ++next_part_.number;
}

// The last full part stays however large it is, since the current one may be all but empty.
void RecordingOutput::MakeRoom(uint64_t bytes) {
  while (old_parts_.size() > 1 && old_bytes_ + file_->size() + bytes > *settings_.kept_bytes) {
    RemoveOldestPart();
  }
}

void RecordingOutput::RemoveOldestPart() {
  const OldPart oldest = std::move(old_parts_.front());
  old_parts_.pop_front();
  old_bytes_ -= oldest.bytes;
  unlink(oldest.path.c_str());
  // This fails while another process has a file there.
  if (settings_.window.every) rmdir(FolderOf(oldest.path).c_str());
}

// The gap in the numbers keeps readers from joining parts across what was lost.
void RecordingOutput::NoteFailure(const std::string& reason) {
  if (!std::exchange(is_broken_, true)) ++next_part_.number;
  if (!std::exchange(has_failed_, true)) trouble_ = reason;
  file_->RetractEnd();
}

}  // namespace traceanalyze::collector
