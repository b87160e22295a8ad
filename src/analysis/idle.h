#pragma once

#include <cstdint>

#include "analysis/scope.h"
#include "analysis/site.h"
#include "base/time.h"
#include "trace/trace.h"

namespace traceanalyze {

// The time in which no GPU has work, and what the host is doing meanwhile.
struct IdleTime {
  Nanos duration = 0;
  uint64_t gaps = 0;
  Nanos in_data_loader = 0;  // Inside the ranges that PyTorch's DataLoader marks.
  CallSite site;             // The call that the GPU waits for longest; empty if there is none.
  Nanos before_site = 0;     // The idle time that passes before the host reaches it.
};

// `window` is within the scope's.
IdleTime MeasureIdleTime(const Trace& trace, const Scope& scope, Interval window);

}  // namespace traceanalyze
