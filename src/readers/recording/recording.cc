#include "readers/recording/recording.h"

#include <algorithm>
#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include "format/chunks.h"
#include "readers/input/input_error.h"
#include "readers/recording/file.h"
#include "readers/recording/process.h"

namespace traceanalyze {
namespace {

// The collector writes the header, loads CUPTI, and then writes the first records.
InputError WhyNoRecords(const InputFile& file) {
  if (std::error_code error;
      std::filesystem::file_size(file.path, error) == format::kFileHeaderBytes) {
    return {file.name, "is cut off before its first record",
            "Its process probably ended while CUDA was starting. Record again."};
  }
  return {file.name, "is cut off or damaged before its first record",
          "Copy it again, or record again."};
}

// A survey needs only a file's first and last times. Brief calls count for neither, so it reads a
// little more than the outermost chunks.
format::SpanFilter EndsOf(const InputFile& input, Nanos since, const RecordingOpener& open) {
  Nanos first_end = kLatestTime;
  Nanos last_start = 0;
  open(input.path, [&](Interval span) {
    if (span.start >= since) first_end = std::min(first_end, span.end);
    last_start = std::max(last_start, span.start);
    return false;
  });
  return [=](Interval span) {
    return span.end >= since &&
           (span.start - kSecond <= first_end || span.end >= last_start - kSecond);
  };
}

format::SpanFilter ChunksWanted(const InputFile& input, const TraceBuilder& builder,
                                const RecordingOpener& open) {
  if (builder.is_surveying()) return EndsOf(input, builder.since(), open);
  return [wanted = builder.TimesWanted()](Interval span) {
    return span.end >= wanted.start && span.start <= wanted.end;
  };
}

// Joins the parts of each process. Those on either side of a gap in their numbers are read apart.
void ReadRings(std::vector<RecordingFile> parts, TraceBuilder& builder) {
  const auto place_of = [](const RecordingFile& file) {
    return std::pair(file.part()->run, file.part()->number);
  };
  std::ranges::sort(parts, {}, place_of);
  const auto is_same = [&](const auto& a, const auto& b) { return place_of(a) == place_of(b); };
  parts.erase(std::unique(parts.begin(), parts.end(), is_same), parts.end());
  for (size_t first = 0, end = 1; first < parts.size(); first = end++) {
    const auto [run, number] = place_of(parts[first]);
    for (; end < parts.size() && place_of(parts[end]) == std::pair(run, number + end - first);
         ++end) {
      parts[first].Join(parts[end]);
    }
    ReadRecordedProcess(parts[first], builder);
    if (end < parts.size() && parts[end].part()->run == run) {
      builder.AddNote("A part of a process's recording is missing.");
      ++builder.losses()[Loss::kDamagedChunks];
    }
  }
}

}  // namespace

void ReadRecording(const std::string& name, std::span<const InputFile> files, TraceBuilder& builder,
                   const RecordingOpener& open) {
  builder.BeginSource({.name = name,
                       .format = "recording",
                       .facts = {.stream_kinds = true,
                                 .events = true,
                                 .memory_kinds = true,
                                 .copy_shapes = true,
                                 .channels = true,
                                 .graph_edges = true,
                                 .driver_overhead = true},
                       .knows_captures = true});
  std::optional<InputError> why_empty;
  bool read_any = false;
  std::vector<RecordingFile> parts;
  for (const InputFile& input : files) {
    RecordingFile file = open(input.path, ChunksWanted(input, builder, open));
    if (file.EndsWith(format::EndRecord::kNotStarted)) {
      const std::string reason(file.ending()->text);
      why_empty.emplace(input.name, "is empty, because recording could not start", reason);
      ++builder.losses()[Loss::kStoppedRecordings];
      builder.AddNote("A process was not recorded: " + reason);
    } else if (file.contents().chunks.empty()) {
      why_empty = WhyNoRecords(input);
      ++builder.losses()[Loss::kCutOffFiles];
    } else if (file.part()) {
      parts.push_back(std::move(file));
    } else {
      ReadRecordedProcess(file, builder);
      read_any = true;
    }
  }
  if (!read_any && parts.empty() && why_empty) throw InputError(*why_empty);
  ReadRings(std::move(parts), builder);
}

}  // namespace traceanalyze
