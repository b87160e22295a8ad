#include "program/scope.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <set>
#include <string_view>

#include "base/error.h"
#include "base/intervals.h"

namespace traceanalyze {
namespace {

constexpr size_t kMostRangeNamesListed = 20;

Scope WholeTrace(const Trace& trace) {
  Scope scope;
  scope.has_call.assign(trace.calls.size(), true);
  scope.has_op.assign(trace.ops.size(), true);
  std::optional<Interval> window;
  for (const Op& op : trace.ops) {
    if (op.kind == OpKind::kHostFunction) continue;
    if (!window) window = op.time;
    window->end = std::max(window->end, op.time.end);
  }
  const Segment& segment = trace.segment;
  scope.window = window.value_or(Interval{segment.own.start, segment.own.start});
  // The run goes on across a cut, even if the GPU is idle for longer than the margin.
  if (!segment.IsFirst()) scope.window.start = std::min(scope.window.start, segment.own.start);
  if (!segment.IsLast()) scope.window.end = std::max(scope.window.end, segment.own.end);
  scope.window = scope.window.ClampedTo(segment.with_margins);
  return scope;
}

Scope NothingOf(const Trace& trace, const std::string& range) {
  return {.window = {trace.segment.own.start, trace.segment.own.start},
          .range = range,
          .has_call = std::vector<bool>(trace.calls.size()),
          .has_op = std::vector<bool>(trace.ops.size())};
}

// The ranges of that name or, if there are none, those that only add a number to it.
std::vector<Index> MatchingRanges(const Trace& trace, std::string_view name) {
  std::vector<Index> exact;
  std::vector<Index> numbered;
  for (Index index = 0; index < trace.ranges.size(); ++index) {
    const std::string_view candidate = trace.strings[trace.ranges[index].name];
    if (candidate == name) {
      exact.push_back(index);
    } else if (WithoutNumber(candidate) == name) {
      numbered.push_back(index);
    }
  }
  return exact.empty() ? numbered : exact;
}

Error NoSuchRange(const Trace& trace, const std::string& name) {
  const std::string cause = absl::StrFormat("no range is called \"%s\"", name);
  std::set<std::string_view> names;
  for (const Range& range : trace.ranges) {
    if (range.kind == RangeKind::kAnnotation)
      names.insert(WithoutNumber(trace.strings[range.name]));
  }
  if (names.empty()) {
    return {ExitCode::kUnusableInput, cause,
            "The trace has no NVTX ranges or annotations. Leave out --range."};
  }
  std::vector<std::string> listed;
  for (const std::string_view present : names) {
    if (listed.size() == kMostRangeNamesListed) {
      listed.push_back(absl::StrFormat("and %d more", names.size() - kMostRangeNamesListed));
      break;
    }
    listed.push_back(absl::StrFormat("\"%s\"", present));
  }
  return {ExitCode::kUnusableInput, cause, "The trace has " + absl::StrJoin(listed, ", ") + "."};
}

}  // namespace

std::string_view WithoutNumber(std::string_view name) {
  const size_t last = name.find_last_not_of("0123456789");
  if (last == std::string_view::npos || last + 1 == name.size()) return name;
  const size_t stem = name.find_last_not_of(" #_-:=", last);
  return stem == std::string_view::npos ? name : name.substr(0, stem + 1);
}

bool Scope::AsksFor(std::string_view name) const {
  return range && (name == range || WithoutNumber(name) == range);
}

Scope SelectScope(const Trace& trace, const std::optional<std::string>& range) {
  if (!range) return WholeTrace(trace);
  const std::vector<Index> matches = MatchingRanges(trace, *range);
  if (matches.empty() && trace.segment.IsPart()) return NothingOf(trace, *range);
  if (matches.empty()) throw NoSuchRange(trace, *range);

  Scope scope;
  scope.range = range;
  scope.window = trace.ranges[matches.front()].time;
  std::vector<IntervalSet> inside(trace.processes.size());
  for (const Index index : matches) {
    const Range& match = trace.ranges[index];
    inside[trace.threads[match.thread].process].Append(match.time);
    if (match.time.end < scope.window.end) continue;
    scope.window.end = match.time.end;
    scope.last_match = index;
  }

  scope.has_call.reserve(trace.calls.size());
  for (const Call& call : trace.calls) {
    scope.has_call.push_back(inside[trace.ProcessOf(call)].Contains(call.time.start));
  }

  const Range& last = trace.ranges[scope.last_match];
  scope.has_op.reserve(trace.ops.size());
  for (const Op& op : trace.ops) {
    const Call* call = op.call == kNone ? nullptr : &trace.calls[op.call];
    const ProcessIndex process = call ? trace.ProcessOf(*call) : trace.ProcessOf(op);
    const Nanos issued = call ? call->time.start : op.time.start;
    scope.has_op.push_back(call ? scope.has_call[op.call] : inside[process].Contains(issued));
    if (process == trace.threads[last.thread].process && last.time.Contains(issued)) {
      scope.window.end = std::max(scope.window.end, op.time.end);
    }
  }
  scope.window = scope.window.ClampedTo(trace.segment.with_margins);
  return scope;
}

}  // namespace traceanalyze
