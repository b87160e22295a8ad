#pragma once

#include <algorithm>

#include "base/time.h"
#include "trace/limits.h"
#include "trace/records.h"

namespace traceanalyze {

inline constexpr Interval kAllTime = {0, kLatestTime};

// Which part of a long recording a Trace holds. By default it is all of it.
//
// The segments' own times tile the recording. Each also holds a margin on either side, which is
// searched and replayed like the rest, so that its own time starts and ends in mid-flow. But it
// counts only what it owns, and so the figures of all segments add up.
struct Segment {
  Interval own = kAllTime;
  Interval with_margins = kAllTime;
  Nanos calls_from = 0;    // Earlier still, since the host runs ahead of the GPU.
  Nanos whole_length = 0;  // Roughly how long all the segments together were recorded for.

  bool IsFirst() const { return own.start == kAllTime.start; }
  bool IsLast() const { return own.end == kAllTime.end; }
  bool IsPart() const { return own != kAllTime; }

  bool Owns(Nanos moment) const {
    return (IsFirst() || moment >= own.start) && (IsLast() || moment < own.end);
  }
  bool Owns(const Op& op) const { return Owns(op.time.start); }
  // By its end, since all that it waited for has then been read.
  bool Owns(const Call& call) const { return Owns(call.time.end); }
  // What concerns both goes by the later, for the same reason.
  bool Owns(const Call& call, const Op& op) const {
    return Owns(std::max(call.time.end, op.time.start));
  }
};

}  // namespace traceanalyze
