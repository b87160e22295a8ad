// The first reading of a trace that is too large to hold, which keeps no records.
#pragma once

#include <span>
#include <vector>

#include "readers/input_reader.h"
#include "readers/read_trace.h"
#include "trace/trace_builder.h"

namespace traceanalyze {

struct Survey {
  Slice slice;                     // The one that the options ask for.
  std::vector<Process> processes;  // Their captures are on their own clocks.
};

// Throws Error, also for a slice that the trace does not have.
Survey SurveyInputs(std::span<const Input> inputs, const ReadOptions& options, InputReader& reader);

}  // namespace traceanalyze
