#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <numeric>
#include <string_view>

#include "base/time.h"

namespace traceanalyze {

// What a moment on the critical path was spent on. In the order of kPartKeys.
enum class Part : uint8_t {
  kKernel,
  kCommunication,  // NCCL kernels and peer copies.
  kLink,
  kDeviceCopy,  // Copies within a device, and memsets.
  kStaging,     // What pageable memory adds to a copy.
  kHost,        // The program's own time between calls, and in callbacks.
  kCall,
  kDispatch,
  kRecording,
  kUnexplained,
  kUncaptured,  // Between captures, or waiting for work from before one.
};

inline constexpr std::array<std::string_view, 11> kPartKeys = {
    "kernel", "communication", "link",      "device_copy", "staging",   "host",
    "call",   "dispatch",      "recording", "unexplained", "uncaptured"};

// Some time, by what the critical path spent it on.
struct PartTimes {
  std::array<Nanos, kPartKeys.size()> spent = {};

  Nanos operator[](Part part) const { return spent[static_cast<size_t>(part)]; }
  Nanos duration() const { return std::accumulate(spent.begin(), spent.end(), Nanos{0}); }
  // The time that the program would have taken unrecorded, as far as the trace knows of it.
  Nanos OwnTime() const {
    return duration() - (*this)[Part::kRecording] - (*this)[Part::kUncaptured];
  }
  double UnexplainedShare() const { return Share((*this)[Part::kUnexplained], OwnTime()); }
  void Add(const PartTimes& other) {
    std::ranges::transform(spent, other.spent, spent.begin(), std::plus());
  }
};

}  // namespace traceanalyze
