#pragma once

#include <algorithm>
#include <cstdint>

namespace traceanalyze {

// A duration, or a moment counted from the trace's start.
using Nanos = int64_t;

inline constexpr Nanos kMicrosecond = 1'000;
inline constexpr Nanos kMillisecond = 1'000'000;
inline constexpr Nanos kSecond = 1'000'000'000;

// `part` over `whole`, or zero.
inline double Share(Nanos part, Nanos whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

// The half-open span [start, end).
struct Interval {
  Nanos start = 0;
  Nanos end = 0;

  Nanos duration() const { return end - start; }
  bool Contains(Nanos moment) const { return start <= moment && moment < end; }
  Nanos OverlapWith(Interval other) const {
    return std::max<Nanos>(0, std::min(end, other.end) - std::max(start, other.start));
  }
  // Its part inside `bounds`. If it has none, that is empty and lies at their nearer end.
  Interval ClampedTo(Interval bounds) const {
    return {std::clamp(start, bounds.start, bounds.end), std::clamp(end, bounds.start, bounds.end)};
  }
  bool operator==(const Interval&) const = default;
};

}  // namespace traceanalyze
