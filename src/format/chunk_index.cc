#include "format/chunk_index.h"

#include <algorithm>
#include <map>
#include <vector>

#include "format/host_records.h"

namespace traceanalyze::format {
namespace {

class ChunkDigest {
 public:
  // False for a record whose effect has no bounds in time.
  bool Take(const Decoder& record) {
    switch (record.type()) {
      case RecordType::kCall:
        return Cover(record.As<CallRecord>());
      case RecordType::kCopy:
        return Cover(record.As<CopyRecord>());
      case RecordType::kKernel:
        return Cover(record.As<KernelRecord>());
      case RecordType::kMemset:
        return Cover(record.As<MemsetRecord>());
      case RecordType::kWholeGraph:
        return Cover(record.As<WholeGraphRecord>());
      case RecordType::kMigration:
        return Cover(record.As<MigrationRecord>());
      case RecordType::kOverhead:
        return Cover(record.As<OverheadRecord>());
      case RecordType::kHostSample:
        return Cover(record.As<HostSampleRecord>());
      case RecordType::kCollective:
        return Cover(record.As<CollectiveRecord>().time);
      case RecordType::kRangeStart: {
        const auto start = record.As<RangeStartRecord>();
        open_ranges_[start.id] = {start, record.text()};
        return Cover(start.time);
      }
      case RecordType::kRangeEnd: {
        const auto end = record.As<RangeEndRecord>();
        if (open_ranges_.erase(end.id) == 0) lone_ends_.push_back(end);
        return Cover(end.time);
      }
      case RecordType::kLoss:
        losses_.push_back(record.As<LossRecord>());
        return true;
      default:
        return record.type() == RecordType::kCallbackTime;  // Any sample of those will do.
    }
  }

  void Write(Encoder& index) const {
    if (span_.earliest > span_.latest) return;
    index.Add(span_);
    for (const auto& [id, range] : open_ranges_) index.Add(range.start, range.text);
    for (const RangeEndRecord& end : lone_ends_) index.Add(end);
    for (const LossRecord& loss : losses_) index.Add(loss);
  }

 private:
  struct OpenRange {
    RangeStartRecord start;
    std::string_view text;
  };

  // A reader must meet a broken time, to count it.
  bool Cover(uint64_t time) {
    span_ = {std::min(span_.earliest, time), std::max(span_.latest, time)};
    return time > 0 && time <= INT64_MAX;
  }
  bool Cover(const Record auto& record) {
    return Cover(record.start) && Cover(record.start + record.duration);
  }

  ChunkSpanRecord span_ = {.earliest = UINT64_MAX};
  std::map<uint64_t, OpenRange> open_ranges_;
  std::vector<RangeEndRecord> lone_ends_;
  std::vector<LossRecord> losses_;
};

}  // namespace

void IndexChunk(std::string_view payload, Encoder& index) {
  ChunkDigest digest;
  for (Decoder record(payload); record.Next();) {
    if (!digest.Take(record)) return;
  }
  digest.Write(index);
}

std::optional<Interval> SpanInIndex(std::string_view index) {
  Decoder first(index);
  if (!first.Next() || first.type() != RecordType::kChunkSpan) return std::nullopt;
  const auto span = first.As<ChunkSpanRecord>();
  if (span.earliest > span.latest || span.latest > INT64_MAX) return std::nullopt;
  return Interval{static_cast<Nanos>(span.earliest), static_cast<Nanos>(span.latest)};
}

}  // namespace traceanalyze::format
