#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trace/trace.h"

namespace traceanalyze {

// The part of a trace that a report is about.
struct Scope {
  // A range's window runs from its first match's start to its last match's end, or to the end of
  // that match's work if later. Otherwise it runs from the first GPU operation to the last.
  Interval window;
  std::optional<std::string> range;
  Index last_match = kNone;  // Into Trace::ranges.

  // One flag for each row of the Trace's tables. A call is in a range if it starts inside a match
  // on any thread of that process; an operation if its call is, or else if it starts inside one.
  std::vector<bool> has_call;
  std::vector<bool> has_op;

  bool MatchesNothing() const { return range && last_match == kNone; }  // Only in a segment.
  // Whether ranges of this name are the ones that were asked for.
  bool AsksFor(std::string_view name) const;
};

// A range's name less the number that ends it: "ProfilerStep" for "ProfilerStep#12".
std::string_view WithoutNumber(std::string_view name);

// `range` matches the ranges of that name or, failing that, those that only add a number to it.
// Throws Error, listing the names present, if it matches none in a whole trace.
Scope SelectScope(const Trace& trace, const std::optional<std::string>& range = std::nullopt);

}  // namespace traceanalyze
