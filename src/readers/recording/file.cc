#include "readers/recording/file.h"

#include <absl/strings/str_format.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "base/units.h"
#include "format/chunk_index.h"
#include "readers/cupti_values.h"
#include "readers/input/input_error.h"

namespace traceanalyze {
namespace {

// The kernel maps the pages around each one that is touched, so even a pass over the headers would
// leave a whole file resident. A file of up to this size is read without mapping any page twice.
constexpr size_t kMostResidentBytes = 64 * kMiB;

std::string IndexOfPayload(std::string_view payload) {
  format::Encoder index;
  format::IndexChunk(payload, index);
  return index.Take();
}

}  // namespace

RecordingFile::RecordingFile(std::filesystem::path path, const format::SpanFilter& is_wanted)
    : path_(std::move(path)) {
  const std::string_view bytes = Map();
  const std::optional<uint32_t> version = format::FileVersion(bytes);
  if (version > format::kVersion) {
    throw InputError(
        path_,
        absl::StrFormat("has recording format %d, and this traceanalyze reads up to %d", *version,
                        format::kVersion),
        "Analyze it with the traceanalyze that recorded it, or a later one.");
  }
  size_t released = 0;
  contents_ = format::ScanFile(bytes, is_wanted, [&](size_t position) {
    if (position - released < kMostResidentBytes) return;
    ReleasePages();
    released = position;
  });
  if (version.value_or(0) == 0 && bytes.size() >= format::kFileHeaderBytes) {
    ++contents_.damaged_chunks;
  }
  ending_ = format::FindEnding(contents_);
  if (contents_.chunks.empty()) return;
  format::Decoder first(contents_.chunks.front().payload);
  if (first.Next() && first.type() == format::RecordType::kPart)
    part_ = first.As<format::PartRecord>();
}

void RecordingFile::Join(const RecordingFile& next) {
  const std::vector<format::ChunkView>& chunks = next.contents_.chunks;
  const uint64_t known = 1 + std::min<uint64_t>(next.part_->repeated_chunks, chunks.size() - 1);
  contents_.chunks.insert(contents_.chunks.end(), chunks.begin() + known, chunks.end());
  contents_.damaged_chunks += next.contents_.damaged_chunks + (ending_ ? 0 : 1);
  contents_.ends_inside_chunk = next.contents_.ends_inside_chunk;
  contents_.latest_passed_over =
      std::max(contents_.latest_passed_over, next.contents_.latest_passed_over);
  latest_left_out_ = std::max(latest_left_out_, next.latest_left_out_);
  is_joined_ = true;
  ending_ = next.ending_;
  mappings_.insert(mappings_.end(), next.mappings_.begin(), next.mappings_.end());
}

void RecordingFile::Catalog() {
  const auto kept = std::make_shared<Catalogued>();
  for (format::ChunkView& chunk : contents_.chunks) {
    if (kept->payloads.size() % (kMostResidentBytes / format::kChunkTargetBytes) == 0)
      ReleasePages();
    if (chunk.kind == format::ChunkKind::kDefinitions || chunk.IsPassedOver()) {
      chunk.payload = kept->payloads.emplace_back(chunk.payload);
      chunk.index = chunk.index.empty() ? "" : chunk.payload;
      continue;
    }
    chunk.index = kept->payloads.emplace_back(chunk.index.empty() ? IndexOfPayload(chunk.payload)
                                                                  : std::string(chunk.index));
    chunk.span = format::SpanInIndex(chunk.index);
  }
  ReleasePages();
  kept->stacks = Stacks();
  catalogued_ = kept;
}

RecordingFile RecordingFile::Only(
    const std::function<bool(format::ChunkKind, Interval)>& is_wanted) const {
  RecordingFile part = *this;
  for (format::ChunkView& chunk : part.contents_.chunks) {
    if (!chunk.span || is_wanted(chunk.kind, *chunk.span)) continue;
    chunk.payload = chunk.index;
    part.latest_left_out_ = std::max(part.latest_left_out_, chunk.span->end);
  }
  return part;
}

void RecordingFile::ReleasePages() const {
  for (const Mapping& mapping : mappings_)
    madvise(mapping.start.get(), mapping.size, MADV_DONTNEED);
}

std::string_view RecordingFile::Map() {
  const int descriptor = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  const off_t size = descriptor < 0 ? -1 : lseek(descriptor, 0, SEEK_END);
  void* bytes = size > 0 ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : nullptr;
  const int error = errno;
  if (descriptor >= 0) close(descriptor);
  if (size < 0 || bytes == MAP_FAILED) {
    throw InputError(path_, "cannot be read: " + std::generic_category().message(error),
                     error == ENOMEM ? "Raise the limit on memory, as with ulimit -v."
                                     : "Check the path and its permissions.");
  }
  if (size == 0) return {};
  const auto unmap = [size](void* mapped) { munmap(mapped, size); };
  mappings_.push_back({std::shared_ptr<void>(bytes, unmap), static_cast<size_t>(size)});
  return {static_cast<const char*>(bytes), static_cast<size_t>(size)};
}

uint64_t RecordingFile::CountRecords(format::ChunkKind kind) const {
  uint64_t records = 0;
  for (const format::ChunkView& chunk : contents_.chunks) {
    if (chunk.kind == kind && !chunk.IsPassedOver()) records += chunk.records;
  }
  return records;
}

std::vector<std::string> RecordingFile::DeviceUuids() const {
  std::vector<std::string> uuids;
  ForEachRecord(format::ChunkKind::kDefinitions, [&](const format::Decoder& record) {
    if (record.type() == format::RecordType::kDevice) uuids.push_back(FormatUuid(record.text()));
  });
  return uuids;
}

bool RecordingFile::IsDeep() const {
  bool is_deep = false;
  ForEachRecord(format::ChunkKind::kDefinitions, [&](const format::Decoder& record) {
    is_deep |= record.type() == format::RecordType::kProcess &&
               record.As<format::ProcessRecord>().deep != 0;
  });
  return is_deep;
}

RecordedStacks RecordingFile::Stacks() const {
  return catalogued_ && !is_joined_ ? catalogued_->stacks : ResolveStacks(path_, contents_);
}

}  // namespace traceanalyze
