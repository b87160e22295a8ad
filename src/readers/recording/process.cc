#include "readers/recording/process.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "readers/cupti_values.h"
#include "readers/nccl_calls.h"
#include "readers/recording/calls.h"
#include "readers/recording/definitions.h"
#include "readers/recording/host.h"
#include "readers/recording/memory.h"
#include "readers/recording/stacks.h"

namespace traceanalyze {
namespace {

template <typename Narrow>
Narrow Saturated(uint64_t value) {
  return static_cast<Narrow>(std::min<uint64_t>(value, std::numeric_limits<Narrow>::max()));
}

class ProcessReader {
 public:
  ProcessReader(const RecordingFile& file, TraceBuilder& builder)
      : file_(file),
        builder_(builder),
        definitions_(file, builder),
        calls_(definitions_, builder),
        stacks_(file, builder),
        host_(definitions_, stacks_, builder) {
    if (definitions_.process_record().deep != 0) {
      memory_.emplace(definitions_, stacks_, builder);
    }
  }

  void Read() {
    builder_.Expect(file_.CountRecords(format::ChunkKind::kActivities),
                    file_.CountRecords(format::ChunkKind::kEvents));
    builder_.losses()[Loss::kDamagedChunks] += file_.ForEachRecord(
        format::ChunkKind::kEvents, [&](const format::Decoder& record) { TakeEvent(record); });
    builder_.losses()[Loss::kDamagedChunks] +=
        file_.ForEachRecord(format::ChunkKind::kActivities,
                            [&](const format::Decoder& record) { TakeActivity(record); });
    definitions_.graphs().Finish();
    host_.Finish();
    AddRanges();
    AddCaptureWindows();
    builder_.topology().process(definitions_.process()).recording_cost =
        definitions_.cost().Finish(definitions_.graphs().has_whole_graphs());
    CountLosses(calls_.Finish());
  }

 private:
  using RecordType = format::RecordType;

  // A ring has lost some of what began before its oldest part, so it is all left out.
  uint64_t OldestTime() const {
    return std::max<uint64_t>(builder_.since(), file_.part() ? file_.part()->begins : 0);
  }
  bool IsTooOld(uint64_t start) const { return start < OldestTime(); }

  void TakeEvent(const format::Decoder& record) {
    if (memory_) memory_->Take(record);
    switch (record.type()) {
      case RecordType::kCall: {
        const auto call = record.As<format::CallRecord>();
        if (IsTooOld(call.start)) break;
        if (call.row_bytes != 0) row_bytes_[call.correlation] = Saturated<uint32_t>(call.row_bytes);
        last_time_ = std::max(last_time_, TimeOf(call).end);
        calls_.Take(call, stacks_[call.stack]);
        host_.Take(call);
        break;
      }
      case RecordType::kHostSample:
        if (const auto sample = record.As<format::HostSampleRecord>(); !IsTooOld(sample.start)) {
          host_.Take(sample);
        }
        break;
      case RecordType::kCollective:
        AddCollective(record.As<format::CollectiveRecord>());
        break;
      case RecordType::kRangeStart:
        range_starts_.emplace_back(record.As<format::RangeStartRecord>(), record.text());
        break;
      case RecordType::kRangeEnd: {
        const auto end = record.As<format::RangeEndRecord>();
        range_ends_[end.id] = static_cast<Nanos>(end.time);
        break;
      }
      default:
        TakeOverheadOrLoss(record);
    }
  }

  void TakeActivity(const format::Decoder& record) {
    switch (record.type()) {
      case RecordType::kCopy:
        AddCopy(record.As<format::CopyRecord>());
        break;
      case RecordType::kKernel: {
        const auto kernel = record.As<format::KernelRecord>();
        kernels_ += uint64_t{kernel.placement.graph_node == 0 && !IsTooOld(kernel.start) &&
                             builder_.Owns(TimeOf(kernel).start)};
        AddOp(kernel, Op{.name = definitions_.KernelName(kernel.name),
                         .count = Saturated<uint32_t>(kernel.blocks),
                         .threads_per_block = Saturated<uint16_t>(kernel.threads_per_block),
                         .kind = OpKind::kKernel});
        break;
      }
      case RecordType::kMemset: {
        const auto memset = record.As<format::MemsetRecord>();
        AddOp(memset, Op{.bytes = memset.bytes,
                         .kind = OpKind::kMemset,
                         .destination = MemoryKindOf(Saturated<int>(memset.destination))});
        break;
      }
      case RecordType::kWholeGraph:
        AddWholeGraph(record.As<format::WholeGraphRecord>());
        break;
      case RecordType::kMigration:
        AddMigration(record.As<format::MigrationRecord>());
        break;
      default:
        TakeOverheadOrLoss(record);
    }
  }

  void TakeOverheadOrLoss(const format::Decoder& record) {
    if (record.type() == RecordType::kOverhead) {
      const auto overhead = record.As<format::OverheadRecord>();
      if (IsTooOld(overhead.start)) return;
      builder_.AddOverhead({TimeOf(overhead),
                            overhead.thread != 0 ? definitions_.Thread(overhead.thread) : kNone,
                            OverheadKindOf(Saturated<int>(overhead.kind))});
    } else if (record.type() == RecordType::kCallbackTime) {
      definitions_.cost().Take(record.As<format::CallbackTimeRecord>());
    } else if (record.type() == RecordType::kLoss) {
      const auto loss = record.As<format::LossRecord>();
      dropped_ += Saturated<uint32_t>(loss.dropped);
      unfinished_ += Saturated<uint32_t>(loss.unfinished);
      // Every segment meets this record, and their counts of malformed ones are added up.
      if (builder_.segment().IsFirst()) {
        builder_.losses()[Loss::kMalformedRecords] += Saturated<uint32_t>(loss.malformed);
      }
    }
  }

  template <typename Record>
  void AddOp(const Record& record, Op op) {
    if (IsTooOld(record.start)) return;
    op.time = TimeOf(record);
    op.stream = definitions_.StreamOf(record.placement);
    if (const uint64_t node = record.placement.graph_node; node != 0) {
      op.graph_node = definitions_.graphs().NodeThatRan(node, record.correlation);
      if (memory_) memory_->TakeGraphNode(node, op.graph_node);
    }
    op.channel = Saturated<uint16_t>(record.placement.channel);
    op.channel_kind = ChannelKindOf(Saturated<int>(record.placement.channel_type));
    last_time_ = std::max(last_time_, op.time.end);
    builder_.AddOp(op, static_cast<Correlation>(record.correlation));
  }

  void AddCopy(const format::CopyRecord& record) {
    Op copy = {.bytes = record.bytes,
               .count = static_cast<uint32_t>(std::max(1, Saturated<int>(record.count))),
               .kind = OpKind::kCopy,
               .source = MemoryKindOf(Saturated<int>(record.source)),
               .destination = MemoryKindOf(Saturated<int>(record.destination))};
    copy.direction = DirectionOf(Saturated<int>(record.direction), copy.source, copy.destination);
    if (const auto rows = row_bytes_.find(record.correlation); rows != row_bytes_.end()) {
      copy.row_bytes = rows->second;
    }
    AddOp(record, copy);
  }

  void AddWholeGraph(const format::WholeGraphRecord& record) {
    const Nanos start = TimeOf(record).start;
    if (const std::optional<Op> graph = definitions_.graphs().WholeGraphThatRan(record.graph)) {
      const GraphNode& contents = builder_.graph_node(graph->graph_node);
      if (contents.kernels > 0 || contents.memsets > 0) AddOp(record, *graph);
    } else if (!IsTooOld(record.start) && builder_.TimesWanted().Contains(start) &&
               builder_.Owns(start)) {
      ++builder_.losses()[Loss::kMissingWork];
      builder_.AddNote(
          "The work of some CUDA graphs is missing, because they were timed as a whole and their "
          "nodes are not known. Record with --graph-nodes.");
    }
  }

  void AddCollective(const format::CollectiveRecord& record) {
    if (IsTooOld(record.time)) return;
    AddNcclCall({.communicator = record.communicator,
                 .group_size = Saturated<int32_t>(record.group_size),
                 .self = Saturated<int32_t>(record.self_plus_one) - 1,
                 .peer = Saturated<int32_t>(record.peer_plus_one) - 1},
                builder_.InternString(definitions_.Text(record.operation)),
                static_cast<Nanos>(record.time), definitions_.Thread(record.thread), builder_);
  }

  void AddMigration(const format::MigrationRecord& record) {
    constexpr uint64_t kHostToDeviceCounter = 1;
    if (IsTooOld(record.start)) return;
    builder_.AddOp(Op{.time = TimeOf(record),
                      .bytes = record.bytes,
                      .stream = definitions_.StreamOf(format::Placement{.device = record.device}),
                      .count = 1,
                      .kind = OpKind::kCopy,
                      .direction = record.counter == kHostToDeviceCounter ? Direction::kUpload
                                                                          : Direction::kDownload,
                      .migration = MigrationOf(Saturated<int>(record.cause)),
                      .source = MemoryKind::kManaged,
                      .destination = MemoryKind::kManaged},
                   0);
  }

  // A range that never ended runs to the end of the recording.
  void AddRanges() {
    const Nanos last_time = std::max(last_time_, file_.latest_unread());
    for (const auto& [range, text] : range_starts_) {
      const auto end = range_ends_.find(range.id);
      const bool still_allows =
          range.allowed_rule != 0 && (end == range_ends_.end() || !IsTooOld(end->second));
      if (IsTooOld(range.time) && !still_allows) continue;
      const auto start = static_cast<Nanos>(std::max(range.time, OldestTime()));
      const Interval time = {start,
                             std::max(start, end != range_ends_.end() ? end->second : last_time)};
      const StringId name =
          builder_.InternString(range.name != 0 ? definitions_.Text(range.name) : text);
      const ThreadIndex thread = definitions_.Thread(range.thread);
      if (range.allowed_rule == 0) {
        builder_.AddRange({.time = time, .name = name, .thread = thread});
      } else {
        builder_.AddAllowance(
            {time, builder_.InternString(definitions_.Text(range.allowed_rule)), name, thread});
      }
    }
  }

  void AddCaptureWindows() {
    const std::vector<format::WindowRecord>& changes = definitions_.windows();
    std::vector<Interval>& captures = builder_.topology().process(definitions_.process()).captures;
    for (size_t i = 0; i < changes.size(); ++i) {
      if (changes[i].open == 0) continue;
      const Nanos end =
          i + 1 < changes.size() ? static_cast<Nanos>(changes[i + 1].time) : kLatestTime;
      if (end > builder_.since()) captures.push_back({static_cast<Nanos>(changes[i].time), end});
    }
    if (const auto& part = file_.part();
        part && part->begins > static_cast<uint64_t>(builder_.since()) && part->open != 0) {
      builder_.AddNote("The recording is a ring, which has dropped the earlier part of the run.");
    }
    const size_t windows = captures.size();
    if (!changes.empty() && windows == 0) {
      builder_.AddNote("The capture window never opened in a process that used CUDA.");
    } else if (windows > 1) {
      builder_.AddNote(
          absl::StrFormat("The recording has %s. What the program did between them is not in it.",
                          FormatCount(windows, "capture window")));
    }
  }

  void CountLosses(uint64_t launches) {
    Losses& losses = builder_.losses();
    losses[Loss::kDamagedChunks] += file_.contents().damaged_chunks;
    losses[Loss::kDroppedRecords] += dropped_;
    losses[Loss::kUnfinishedRecords] += unfinished_;

    // A slice may have read a launch and not its kernel.
    if (file_.contents().latest_passed_over > builder_.since()) launches = 0;
    LaunchAudit& audit = builder_.topology().process(definitions_.process()).launches;
    audit = {.without_kernel = static_cast<int64_t>(launches - kernels_),
             .admitted = dropped_ + unfinished_,
             .had_other_client = definitions_.had_other_client()};
    if (!file_.ending()) {
      ++losses[Loss::kCutOffFiles];
    } else if (file_.EndsWith(format::EndRecord::kStopped)) {
      ++losses[Loss::kStoppedRecordings];
      builder_.AddNote("A recording stopped early: " + std::string(file_.ending()->text) + ".");
    } else if (file_.contents().damaged_chunks == 0) {
      const bool may_yet_come = file_.EndsWith(format::EndRecord::kPause) ||
                                file_.EndsWith(format::EndRecord::kContinued);
      audit.loss = may_yet_come ? Loss::kUnfinishedRecords : Loss::kDroppedRecords;
    }
    if (!builder_.segment().IsPart()) audit.CountInto(losses);
  }

  const RecordingFile& file_;
  TraceBuilder& builder_;
  RecordedDefinitions definitions_;
  RecordedCalls calls_;
  ProcessStacks stacks_;
  RecordedHost host_;
  std::optional<RecordedMemory> memory_;

  absl::flat_hash_map<uint64_t, uint32_t> row_bytes_;  // By correlation.
  std::vector<std::pair<format::RangeStartRecord, std::string_view>> range_starts_;
  absl::flat_hash_map<uint64_t, Nanos> range_ends_;
  Nanos last_time_ = 0;
  uint64_t kernels_ = 0;  // Outside graphs.
  uint64_t dropped_ = 0;
  uint64_t unfinished_ = 0;
};

}  // namespace

void ReadRecordedProcess(const RecordingFile& file, TraceBuilder& builder) {
  ProcessReader(file, builder).Read();
}

}  // namespace traceanalyze
