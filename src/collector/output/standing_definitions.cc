#include "collector/output/standing_definitions.h"

#include <utility>

namespace traceanalyze::collector {
namespace {

PendingChunk TakeDefinitions(format::Encoder& records) {
  return {format::ChunkKind::kDefinitions, records.records(), records.Take()};
}

}  // namespace

void StandingDefinitions::Records::Add(const format::Decoder& record) {
  last_.AddCopy(record);
  if (last_.bytes() < format::kChunkTargetBytes) return;
  full_bytes_ += last_.bytes();
  full_.push_back(TakeDefinitions(last_));
}

void StandingDefinitions::Records::AppendTo(std::vector<PendingChunk>& chunks) const {
  chunks.insert(chunks.end(), full_.begin(), full_.end());
  if (format::Encoder last = last_; last.records() > 0) chunks.push_back(TakeDefinitions(last));
}

void StandingDefinitions::Take(const std::vector<PendingChunk>& chunks) {
  using format::RecordType;
  for (const PendingChunk& chunk : chunks) {
    if (chunk.kind != format::ChunkKind::kDefinitions) continue;
    for (format::Decoder record(chunk.payload); record.Next();) {
      switch (record.type()) {
        case RecordType::kWindow:
          is_open_ = record.As<format::WindowRecord>().open != 0;
          break;
        case RecordType::kFreshStacks:
          forgotten_stacks_ = std::exchange(stacks_, {});
          break;
        case RecordType::kFrame:
        case RecordType::kStackNode:
          stacks_.Add(record);
          break;
        default:
          lasting_.Add(record);
      }
    }
  }
}

// Frames refer to strings and modules, so those come first.
std::vector<PendingChunk> StandingDefinitions::Chunks() const {
  std::vector<PendingChunk> chunks;
  for (const Records* records : {&lasting_, &forgotten_stacks_, &stacks_})
    records->AppendTo(chunks);
  return chunks;
}

}  // namespace traceanalyze::collector
