#include "format/chunks.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "format/chunk_index.h"

namespace traceanalyze::format {
namespace {

static_assert(std::endian::native == std::endian::little, "CUDA hosts are all little-endian");

// The first byte and the line ending show a file that was mangled as text.
constexpr std::string_view kMagic("\x89TAREC\r\n\x1A\n\0\0", 12);
constexpr std::string_view kChunkMarker = "\xF5TAC";

struct ChunkHeader {
  uint32_t marker;
  uint32_t sequence;
  ChunkKind kind;
  uint32_t records;
  uint32_t payload_bytes;
  uint32_t payload_checksum;
  // Of the fields above, so that a damaged length is never trusted.
  uint32_t header_checksum;
};
static_assert(sizeof(ChunkHeader) == kChunkHeaderBytes);
static_assert(kMagic.size() + sizeof(kVersion) == kFileHeaderBytes);

template <typename T>
std::string_view BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

template <typename T>
T FromBytes(std::string_view bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof(value));
  return value;
}

uint32_t Checksum(std::string_view bytes) {
  return static_cast<uint32_t>(XXH64(bytes.data(), bytes.size(), 0));
}

uint32_t HeaderChecksum(const ChunkHeader& header) {
  return Checksum(BytesOf(header).substr(0, offsetof(ChunkHeader, header_checksum)));
}

}  // namespace

std::string FileEncoder::Header(uint32_t version) {
  return std::string(kMagic).append(BytesOf(version));
}

std::string FileEncoder::Chunk(ChunkKind kind, uint32_t records, std::string_view payload) {
  ChunkHeader header = {.marker = FromBytes<uint32_t>(kChunkMarker),
                        .sequence = next_sequence_++,
                        .kind = kind,
                        .records = records,
                        .payload_bytes = static_cast<uint32_t>(payload.size()),
                        .payload_checksum = Checksum(payload)};
  header.header_checksum = HeaderChecksum(header);
  return std::string(BytesOf(header)).append(payload);
}

std::string FileEncoder::Chunk(ChunkKind kind, Encoder& records) {
  const uint32_t count = records.records();
  return Chunk(kind, count, records.Take());
}

std::string FileEncoder::IndexedChunk(ChunkKind kind, uint32_t records, std::string_view payload) {
  Encoder index;
  if (kind != ChunkKind::kDefinitions) IndexChunk(payload, index);
  std::string bytes = index.records() > 0 ? Chunk(ChunkKind::kIndex, index) : "";
  return bytes.append(Chunk(kind, records, payload));
}

std::optional<uint32_t> FileVersion(std::string_view first_bytes) {
  if (first_bytes.size() < kFileHeaderBytes || !first_bytes.starts_with(kMagic)) return {};
  return FromBytes<uint32_t>(first_bytes.substr(kMagic.size()));
}

FileContents ScanFile(std::string_view file, const SpanFilter& is_wanted,
                      const std::function<void(size_t)>& on_position) {
  FileContents contents;
  std::optional<ChunkView> unwanted;  // The last intact chunk, if it is the index of such a one.
  std::string_view last_index;
  uint64_t expected_sequence = 0;
  bool skipped_bytes = false;  // Since the last intact chunk.
  bool awaits_indexed_chunk = false;
  size_t position = kFileHeaderBytes;
  while (position < file.size()) {
    if (on_position) on_position(position);
    const std::string_view rest = file.substr(position);
    if (rest.size() < kChunkHeaderBytes) {
      contents.ends_inside_chunk = true;
      break;
    }
    const auto header = FromBytes<ChunkHeader>(rest);
    if (header.header_checksum != HeaderChecksum(header)) {
      skipped_bytes = true;
      position = file.find(kChunkMarker, position + 1);
      continue;
    }
    const std::string_view payload = rest.substr(kChunkHeaderBytes, header.payload_bytes);
    if (payload.size() < header.payload_bytes) {
      contents.ends_inside_chunk = true;
      break;
    }
    position += kChunkHeaderBytes + payload.size();
    if (const auto index = std::exchange(unwanted, {});
        index && header.sequence == expected_sequence) {
      contents.chunks.push_back({header.kind, index->records, index->payload, index->payload});
      ++expected_sequence;
      awaits_indexed_chunk = false;
      continue;
    }
    // A chunk out of sequence is a repeat, and would count its records twice. Every record takes
    // two bytes or more, which lets readers trust the count enough to reserve memory by it.
    if (header.payload_checksum != Checksum(payload) || header.sequence < expected_sequence ||
        header.records > payload.size() / 2) {
      skipped_bytes = true;
      continue;
    }
    const uint64_t missing = header.sequence - expected_sequence;
    contents.damaged_chunks += missing > 0 ? missing : uint64_t{skipped_bytes};
    skipped_bytes = false;
    expected_sequence = uint64_t{header.sequence} + 1;
    const bool is_indexed = awaits_indexed_chunk && missing == 0;
    const ChunkView chunk = {header.kind, header.records, payload, is_indexed ? last_index : ""};
    last_index = payload;
    if (chunk.kind != ChunkKind::kIndex) {
      contents.chunks.push_back(chunk);
    } else if (const auto span = is_wanted ? SpanInIndex(payload) : std::nullopt;
               span && !is_wanted(*span)) {
      unwanted = chunk;
      contents.latest_passed_over = std::max(contents.latest_passed_over, span->end);
    }
    awaits_indexed_chunk = chunk.kind == ChunkKind::kIndex;
  }
  contents.ends_inside_chunk |= awaits_indexed_chunk;
  contents.next_sequence = static_cast<uint32_t>(expected_sequence);
  contents.damaged_chunks += uint64_t{skipped_bytes};
  return contents;
}

std::optional<Ending> FindEnding(const FileContents& contents) {
  if (contents.chunks.empty() || contents.ends_inside_chunk) return {};
  std::optional<Ending> ending;
  for (Decoder decoder(contents.chunks.back().payload); decoder.Next();) {
    ending.reset();
    if (decoder.type() == RecordType::kEnd) ending = {decoder.As<EndRecord>(), decoder.text()};
  }
  return ending;
}

}  // namespace traceanalyze::format
