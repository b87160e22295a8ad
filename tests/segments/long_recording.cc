#include "segments/long_recording.h"

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <random>
#include <utility>

#include "format/chunks.h"
#include "format/host_records.h"
#include "format/stack_records.h"
#include "support/chunked_file.h"
#include "support/program.h"

namespace traceanalyze::testing {
namespace {

using format::ChunkKind;

class RandomLoop {
 public:
  RandomLoop(std::mt19937& random, SimulatedCuda& cuda, const std::vector<StreamIndex>& streams)
      : random_(random), cuda_(cuda), streams_(streams) {}

  void Run(const std::string& name, int steps) {
    cuda_.InFunction("app.py", name, [&] {
      for (int step = 0; step < steps; ++step) {
        if (is_marked_) cuda_.BeginRange(name + " step " + std::to_string(step));
        Step(name, streams_[step % streams_used_]);
        if (step % steps_between_waits_ == 0) {
          cuda_.InFunction("app.py", "log",
                           [&] { cuda_.SynchronizeStream(streams_[step % streams_used_]); });
        }
        if (is_marked_) cuda_.EndRange();
      }
      cuda_.SynchronizeDevice();
    });
  }

 private:
  bool OneIn(unsigned odds) { return random_() % odds == 0; }
  Nanos About(Nanos time) { return time + static_cast<Nanos>(random_() % (time / 4 + 1)); }

  void Step(const std::string& name, StreamIndex stream) {
    cuda_.InFunction("app.py", "prepare", [&] { cuda_.Work(About(host_time_)); });
    cuda_.InFunction("app.py", "load", [&] {
      for (int piece = 0; piece < small_copies_; ++piece) cuda_.Upload(stream, 256);
      cuda_.Upload(stream, bytes_, uploads_);
    });
    for (int layer = 0; layer < 3; ++layer) {
      cuda_.Launch(stream, About(kernel_time_), {.name = name + std::to_string(layer)});
    }
    cuda_.InFunction("app.py", "store", [&] { cuda_.Download(stream, bytes_ / 2, downloads_); });
  }

  std::mt19937& random_;
  SimulatedCuda& cuda_;
  const std::vector<StreamIndex>& streams_;
  const bool is_marked_ = OneIn(2);
  const size_t streams_used_ = OneIn(3) ? 1 : streams_.size();
  const int steps_between_waits_ = std::array{1, 5, 20}[random_() % 3];
  const int small_copies_ = OneIn(4) ? 8 : 0;
  const Nanos host_time_ = OneIn(3) ? 400 * kMicrosecond : 20 * kMicrosecond;
  const Nanos kernel_time_ = OneIn(2) ? 100 * kMicrosecond : 30 * kMicrosecond;
  const uint64_t bytes_ = OneIn(2) ? 4 * kMiB : kMiB;
  const CopyOptions uploads_ = OneIn(2) ? kPageable : CopyOptions();
  const CopyOptions downloads_ = OneIn(3) ? kPageable : OneIn(3) ? kBlocking : CopyOptions();
};

class RecordingWriter {
 public:
  RecordingWriter(const Trace& trace, bool is_indexed) : trace_(trace), file_(is_indexed) {}

  std::string Write() {
    Define();
    WriteCalls();
    for (const Op& op : trace_.ops) WriteOp(op);
    for (const HostSample& sample : trace_.host_samples) {
      Add(ChunkKind::kEvents,
          format::HostSampleRecord{
              .start = At(sample.time.start), .python_stack = Id(sample.stack), .thread = 1});
    }
    file_.Flush(ChunkKind::kEvents);
    file_.Flush(ChunkKind::kActivities);
    Add(ChunkKind::kDefinitions, format::EndRecord{});
    file_.Flush(ChunkKind::kDefinitions);
    return file_.bytes();
  }

 private:
  static uint64_t At(Nanos time) { return 1'750'000'000 * uint64_t{kSecond} + time; }
  static uint64_t Id(Index index) { return index == kNone ? 0 : index + 1; }

  void Define() {
    constexpr ChunkKind kind = ChunkKind::kDefinitions;
    Add(kind,
        format::ProcessRecord{.pid = 1,
                              .rank_plus_one = trace_.processes[0].rank.value_or(-1) + uint64_t{1},
                              .cupti_version = 130001});
    Add(kind, format::SettingRecord{}, "CUDA_DEVICE_MAX_CONNECTIONS=32");
    Add(kind, format::SamplingRecord{.period = kMillisecond, .has_native_frames = 1});
    Add(kind, format::DeviceRecord{.copy_engines = 2, .multiprocessors = 100});
    Add(kind, format::ContextRecord{.id = 1, .legacy_stream = Id(SimulatedCuda::kLegacy)});
    for (StreamIndex stream = 1; stream < trace_.streams.size(); ++stream) {
      Add(kind, format::StreamRecord{
                    Id(stream), 1, trace_.streams[stream].kind == StreamKind::kBlocking ? 1U : 2U});
    }
    for (StringId id = 1; id < trace_.strings.size(); ++id)
      Add(kind, format::StringRecord{id}, trace_.strings[id]);
    for (Index frame = 0; frame < trace_.frames.size(); ++frame) {
      const Frame& at = trace_.frames[frame];
      Add(kind, format::FrameRecord{.id = Id(frame),
                                    .line = frame + 1,
                                    .function = at.function,
                                    .file = at.file,
                                    .is_python = 1});
    }
    for (StackIndex node = 0; node < trace_.stacks.size(); ++node) {
      Add(kind, format::StackNodeRecord{Id(node), Id(trace_.stacks[node].frame),
                                        Id(trace_.stacks[node].caller)});
    }
    file_.Flush(kind);
  }

  void WriteCalls() {
    std::multimap<Nanos, Index> open;  // Ranges, by their ends.
    Index range = 0;
    const auto reach = [&](Nanos now) {
      for (; range < trace_.ranges.size() && trace_.ranges[range].time.start <= now; ++range) {
        const Range& begun = trace_.ranges[range];
        Add(ChunkKind::kEvents,
            format::RangeStartRecord{At(begun.time.start), Id(range), begun.name, 1});
        open.emplace(begun.time.end, range);
      }
      for (; !open.empty() && open.begin()->first <= now; open.erase(open.begin())) {
        Add(ChunkKind::kEvents,
            format::RangeEndRecord{At(open.begin()->first), Id(open.begin()->second)});
      }
    };
    for (CallIndex index = 0; index < trace_.calls.size(); ++index) {
      const Call& call = trace_.calls[index];
      reach(call.time.start);
      Add(ChunkKind::kEvents,
          format::CallRecord{
              .start = At(call.time.start),
              .duration = static_cast<uint64_t>(call.time.duration()),
              .correlation = Id(index),
              .name = call.name,
              .stack = Id(call.stack),
              .stream = Id(call.stream),
              .event = Id(call.kind == CallKind::kEventRecord ? index : call.event_record),
              .context = 1,
              .thread = Id(call.thread)});
    }
    reach(kLatestTime);
  }

  void WriteOp(const Op& op) {
    const auto duration = static_cast<uint64_t>(op.time.duration());
    const format::Placement placement = {
        .stream = Id(op.stream), .graph_node = Id(op.graph_node), .context = 1};
    if (op.kind == OpKind::kKernel) {
      return Add(ChunkKind::kActivities,
                 format::KernelRecord{At(op.time.start), duration, Id(op.call), op.name, op.count,
                                      1024, placement});
    }
    // CUPTI numbers kinds of memory as we do, and directions from 1.
    Add(ChunkKind::kActivities,
        format::CopyRecord{At(op.time.start), duration, Id(op.call), op.bytes, placement,
                           static_cast<uint64_t>(op.direction) + 1,
                           static_cast<uint64_t>(op.source),
                           static_cast<uint64_t>(op.destination)});
  }

  template <format::Record T>
  void Add(ChunkKind kind, const T& record, std::string_view text = {}) {
    if (file_.Add(kind, record, text) == 300) file_.Flush(kind);
  }

  const Trace& trace_;
  ChunkedFile file_;
};

}  // namespace

Trace RandomLongRun(unsigned seed) {
  std::mt19937 random(seed);
  SimulatedCuda cuda;
  cuda.SampleTheHost();
  const std::vector<StreamIndex> streams = cuda.CreateStreams(3);
  cuda.InFunction("app.py", "load_weights", [&] {
    cuda.Upload(streams[0], 64 * kMiB, kPageable);
    cuda.Work(5 * kMillisecond);
  });
  const int loops = 1 + static_cast<int>(random() % 3);
  for (int loop = 0; loop < loops; ++loop) {
    RandomLoop(random, cuda, streams)
        .Run(std::array{"train", "distill", "serve"}[loop], 2400 / loops);
  }
  return cuda.Finish();
}

std::string RecordingOf(const Trace& trace, bool is_indexed) {
  return RecordingWriter(trace, is_indexed).Write();
}

std::string LongRecording::Analyze(std::vector<std::string> options) const {
  options.insert(options.begin(), {"analyze", path_});
  const Outcome outcome = RunTraceanalyze(std::move(options));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.out;
}

nlohmann::json LongRecording::Whole(std::vector<std::string> options) const {
  options.emplace_back("--format=json");
  nlohmann::json report = nlohmann::json::parse(Analyze(std::move(options)));
  EXPECT_FALSE(report.contains("segments"));
  return report;
}

nlohmann::json LongRecording::Segmented(std::vector<std::string> options) const {
  options.insert(options.end(), {"--format=json", kInSegments});
  nlohmann::json report = nlohmann::json::parse(Analyze(std::move(options)));
  EXPECT_TRUE(report.contains("segments"));
  return report;
}

}  // namespace traceanalyze::testing
