// What the rules conclude about a trace. Plain data that stands without the Trace.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/replay/link.h"
#include "analysis/site.h"
#include "base/time.h"

namespace traceanalyze {

// A predicted time, and the range that the model's uncertainty allows.
struct Estimate {
  Nanos low = 0;
  Nanos expected = 0;
  Nanos high = 0;
};

// An estimate, or the reason why it is withheld.
struct Prediction {
  std::optional<Estimate> estimate;
  std::string reason;
};

// A labelled share of some time.
struct TimePart {
  std::string key;  // Stable, and "_ns" is added to it in JSON.
  Nanos duration = 0;
};

// The calls of one finding that come from one place.
struct FindingSite {
  CallSite where;
  std::string what;  // "upload", "download", or empty for a call that copies nothing.
  uint64_t count = 0;
  uint64_t bytes = 0;
  uint64_t largest_bytes = 0;  // Of one copy.
  Nanos blocked = 0;           // How long they held the host, or their work was held on the GPU.
  Prediction saving;           // Of fixing this site alone.
};

// One occurrence of a finding: this operation waited this long for that one.
struct Example {
  std::string text;
  Interval time;
  OpIndex blocked_op = kNone;
  OpIndex blocking_op = kNone;
};

enum class Severity : uint8_t { kNote, kWarning };

struct Finding {
  std::string rule;
  Severity severity = Severity::kNote;
  std::string title;  // "32 copies use pageable host memory"
  uint64_t count = 0;
  Prediction saving;                    // Of this fix alone.
  std::optional<Nanos> joint_saving;    // What the replay with all fixes loses without this one.
  std::vector<std::string> needs;       // Rules whose faults mask this one.
  Nanos critical_path = 0;              // Its share of the critical path.
  Nanos blocked = 0;                    // The sum over all sites.
  bool blocks_host = false;             // Whether that time is the host's, or GPU work's.
  std::vector<TimePart> blocked_parts;  // For pageable-copy: "waiting" and "staging".
  bool inferred = false;                // It rests on a fact inferred from timing.
  std::vector<FindingSite> sites;       // The largest first, and only the largest few.
  uint64_t site_count = 0;
  Example example;
  std::string fix;
  std::string condition;  // What the saving assumes that the trace cannot show.
};

// A stretch of the critical path, split so that `parts` and `causes` add up to its length.
struct PathBreakdown {
  // Always kernel, communication, link, device_copy, staging, host, call, dispatch, recording and
  // unexplained, in that order.
  std::vector<TimePart> parts;
  std::vector<TimePart> causes;  // Keyed by rule, the largest first.
  TimePart costliest_call;  // The function with most of the "call" part; empty if that is zero.
};

enum class Bound : uint8_t { kSerialization, kLink, kCompute, kHost };

struct Verdict {
  Bound bound_by = Bound::kHost;
  Prediction fixed_duration;   // The window with every warning fixed, and no recorder.
  Nanos floor = 0;             // The busiest resource's time after those fixes.
  std::string floor_resource;  // "upload", "download", "copies" (one engine), "kernels" or "host".
};

struct ReplayCheck {
  Nanos duration = 0;  // The window as replayed with no change.
  double error = 0;    // Signed, as a fraction of the window.
};

// The program's main loop.
struct StepSummary {
  std::string found_by;  // "range" or "repetition".
  std::string name;      // The range's name, less its number.
  uint64_t count = 0;    // Steady steps.
  Interval steady;       // Everything in the window before it is start-up.
  Nanos median = 0;
  Nanos p99 = 0;
  Interval worst;
  uint64_t worst_number = 0;  // From 1, among the steady steps.
  TimePart worst_cause;       // The part or rule that grew most in the worst step, and by how much.
  PathBreakdown startup;
  std::vector<Interval> steps;  // The steady ones, each ending with its last GPU operation.
  Interval issued;              // When the host issued their work.
};

enum class Confidence : uint8_t { kLow, kMedium, kHigh };

// A count of something odd in the trace, or of something inferred from its timing.
struct Tally {
  std::string key;
  std::string meaning;
  uint64_t count = 0;
};

// The answer to --assume.
struct WhatIf {
  std::string assumption;  // "engines=1, breadth-first issue"
  Prediction duration;
};

struct Diagnosis {
  Verdict verdict;
  std::vector<Finding> findings;  // One for each rule that applies, the largest saving first.
  PathBreakdown critical_path;
  ReplayCheck replay;
  std::optional<StepSummary> steps;
  std::vector<ReferenceLink> links;  // One for each of the Trace's devices.
  Confidence confidence = Confidence::kHigh;
  std::vector<Tally> anomalies;   // Only those that occur.
  std::vector<Tally> inferences;  // Likewise.
  std::vector<WhatIf> what_ifs;
};

}  // namespace traceanalyze
