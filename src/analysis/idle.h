#pragma once

#include <cstdint>
#include <string>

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
  std::string slowest_call;  // The CUDA function in which the most of it passes.
  Nanos in_slowest_call = 0;
};

IdleTime MeasureIdleTime(const Trace& trace, Interval window);

}  // namespace traceanalyze
