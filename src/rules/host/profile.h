// What the host did while the GPU waited for it. Plain data that stands without the Trace.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "program/host/activity.h"
#include "program/site.h"
#include "trace/host_samples.h"

namespace traceanalyze {

// Time in one function that a line of the user's has called.
struct CalledFunction {
  SourceLocation where;
  Nanos duration = 0;
};

inline constexpr size_t kMostFunctionsWithin = 3;

// The critical path's time in one activity, at one line.
struct HostTime {
  Activity activity = Activity::kNative;
  HostState state = HostState::kRunning;  // Only for kIo, of which it tells the kind.
  SourceLocation where;  // The user's line, or the best frame that there is; empty without a stack.
  Nanos duration = 0;
  std::vector<CalledFunction> within;  // The few that take most of it, the largest first.
  SourceLocation gil_holder;           // Where the thread that it mostly waited for was.
};

struct HostProfile {
  Nanos duration = 0;           // The critical path's host time.
  std::vector<HostTime> times;  // The largest first. They lack what no sample covers.
  uint64_t samples = 0;
  bool too_few_samples = false;  // For the shares to be trusted.
  bool matters = false;          // It is enough of its time for a report to tell.
};

// A host that limits a phase by the sheer number of its launches.
struct LaunchLimit {
  uint64_t launches = 0;  // In the median step, or in all of a phase that has no steps.
  Nanos duration = 0;     // Of that step or phase, less what recording is known to add.
  Nanos best = 0;         // What it would take if launching cost nothing.
};

struct LoaderAdvice {
  std::string name;    // Empty if the program loads its batches in a way of its own.
  std::string advice;  // A sentence.
};

// Where to look next, in a phase that the host limits. With neither, it is the top activity.
// How a library's own idiom gets its copying out of the GPU's way.
struct CopyingAdvice {
  std::string idiom;
  std::string advice;
};

struct HostLead {
  std::optional<LaunchLimit> launches;
  std::optional<LoaderAdvice> loader;
  std::optional<CopyingAdvice> copying;
  // In the top activity, with the other lines where that function itself runs.
  Nanos in_top_function = 0;
};

}  // namespace traceanalyze
