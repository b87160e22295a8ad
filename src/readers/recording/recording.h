// traceanalyze's own recordings: a file for each process.
#pragma once

#include <span>
#include <string>

#include "readers/input/input_file.h"
#include "readers/recording/file.h"
#include "trace/trace_builder.h"

namespace traceanalyze {

// Reads the files as one source called `name`. What is cut off or damaged is counted as lost.
// Throws Error for a newer format, and if no file holds anything.
void ReadRecording(const std::string& name, std::span<const InputFile> files, TraceBuilder& builder,
                   const RecordingOpener& open = OpenRecordingFile);

}  // namespace traceanalyze
