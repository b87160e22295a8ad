// How much input is accepted. Each limit is far above real use; docs/limits.md states them.
#pragma once

#include <cstdint>

#include "base/time.h"
#include "base/units.h"

namespace traceanalyze {

// Input past one of these is refused.
struct Limits {
  uint64_t records = 100'000'000;  // Held at once, so a slice of a larger trace is fine.
  uint64_t places = 1'000'000;     // Processes, threads, and streams, each.
  uint64_t name_bytes = kMiB;
  uint64_t all_name_bytes = 2 * kGiB;
  uint64_t nesting = 64;             // Of JSON arrays and objects.
  uint64_t event_bytes = 64 * kMiB;  // One JSON event, or one value beside the events.
  uint64_t inflated_bytes = 256 * kGiB;
  uint64_t inflation_ratio = 500;  // Real traces reach about 30.
};

// A record past one of these cannot be true, and is counted as malformed.
inline constexpr Nanos kLongestRecord = kSecond * 60 * 60 * 24 * 30;
inline constexpr Nanos kLatestTime = Nanos{1} << 62;  // The year 2116, counted from 1970.
inline constexpr uint64_t kLargestCopy = 1024 * 1024 * kGiB;
// The durations of all operations and calls add up to less than this, and so do all sizes.
inline constexpr uint64_t kLargestSum = uint64_t{1} << 60;

}  // namespace traceanalyze
