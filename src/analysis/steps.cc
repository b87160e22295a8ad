#include "analysis/steps.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

#include "analysis/repetition.h"
#include "base/statistics.h"

namespace traceanalyze {
namespace {

// The scope's operations from one process, in the order of issue.
class IssuedWork {
 public:
  IssuedWork(const Trace& trace, const Scope& scope) : trace_(trace) {
    const auto counts = [&](OpIndex op) { return scope.has_op[op] && trace.ops[op].call != kNone; };
    const auto process_of = [&](OpIndex op) {
      return trace.ProcessOf(trace.calls[trace.ops[op].call]);
    };
    std::vector<size_t> issued(trace.processes.size());
    for (OpIndex op = 0; op < trace.ops.size(); ++op) {
      if (counts(op)) ++issued[process_of(op)];
    }
    process_ = std::ranges::max_element(issued) - issued.begin();
    for (OpIndex op = 0; op < trace.ops.size(); ++op) {
      if (counts(op) && process_of(op) == process_) ops_.push_back(op);
    }
    const auto call_of = [&](OpIndex op) { return trace.ops[op].call; };
    if (!std::ranges::is_sorted(ops_, {}, call_of)) std::ranges::stable_sort(ops_, {}, call_of);
  }

  ProcessIndex process() const { return process_; }
  size_t size() const { return ops_.size(); }
  const Op& operator[](size_t position) const { return trace_.ops[ops_[position]]; }
  Interval CallTime(size_t position) const { return trace_.calls[(*this)[position].call].time; }

  // How many were issued before `moment`.
  size_t IssuedBefore(Nanos moment) const {
    const auto issued = [&](OpIndex op) { return trace_.calls[trace_.ops[op].call].time.start; };
    return std::ranges::lower_bound(ops_, moment, {}, issued) - ops_.begin();
  }

 private:
  const Trace& trace_;
  ProcessIndex process_ = 0;
  std::vector<OpIndex> ops_;
};

// Steps as positions in the issued work, and as the host's moments: each starts a step, and the
// last ends one.
struct StepBounds {
  std::optional<std::string> range;
  std::vector<size_t> positions;
  std::vector<Nanos> moments;
};

std::optional<StepBounds> BoundsFromRanges(const Trace& trace, const Scope& scope,
                                           const IssuedWork& work) {
  std::map<std::pair<std::string_view, ThreadIndex>, std::vector<Interval>> families;
  const Interval issuing = {work.CallTime(0).start, work.CallTime(work.size() - 1).end};
  for (const Range& range : trace.ranges) {
    if (range.kind != RangeKind::kAnnotation || range.time.OverlapWith(issuing) == 0) continue;
    if (trace.threads[range.thread].process != work.process()) continue;
    if (scope.range && range.time.start < scope.window.start) continue;
    auto& family = families[{WithoutNumber(trace.strings[range.name]), range.thread}];
    if (family.empty() || family.back().end <= range.time.start) family.push_back(range.time);
  }

  // Steps hold nearly all that is issued while they go on, which a phase of a step does not.
  std::optional<StepBounds> best;
  for (const auto& [key, family] : families) {
    const bool is_declared = key.first == "ProfilerStep";
    StepBounds bounds = {.range = std::string(key.first)};
    size_t inside = 0;
    for (const Interval& time : family) {
      const size_t first = work.IssuedBefore(time.start);
      inside += work.IssuedBefore(time.end) - first;
      bounds.positions.push_back(first);
      bounds.moments.push_back(time.start);
    }
    bounds.positions.push_back(work.IssuedBefore(family.back().end));
    bounds.moments.push_back(family.back().end);

    const size_t spanned = bounds.positions.back() - bounds.positions.front();
    if (2 * spanned < work.size() || family.size() < (is_declared ? 2 : 3)) continue;
    if (is_declared) return bounds;
    // Ranges around single calls mark no loop.
    if (100 * inside < 97 * spanned || spanned < 2 * family.size()) continue;
    if (!best || bounds.positions.size() > best->positions.size()) best = std::move(bounds);
  }
  return best;
}

std::optional<StepBounds> BoundsFromRepetition(const IssuedWork& work, Interval window) {
  absl::flat_hash_map<std::tuple<StringId, OpKind, Direction, int>, uint32_t> symbol_of;
  std::vector<uint32_t> symbols(work.size());
  for (size_t position = 0; position < work.size(); ++position) {
    const Op& op = work[position];
    const int size_class = static_cast<int>(std::bit_width(op.bytes)) / 4;
    const auto next = static_cast<uint32_t>(symbol_of.size());
    symbols[position] =
        symbol_of.try_emplace({op.name, op.kind, Direction{op.direction}, size_class}, next)
            .first->second;
  }

  // A graph's nodes repeat within one call, and a step cannot end there.
  StepBounds bounds;
  for (const size_t position : FindIterations(symbols)) {
    const bool is_end = position == work.size();
    if (position > 0 && !is_end && work[position].call == work[position - 1].call) continue;
    bounds.positions.push_back(position);
    bounds.moments.push_back(work.CallTime(is_end ? position - 1 : position).start);
  }
  if (bounds.positions.size() < 4) return std::nullopt;
  // Calls between the loop and other work belong to that work. With no such work, to the loop.
  const Nanos last_issue = work.CallTime(bounds.positions.back() - 1).end;
  const bool ends_work = bounds.positions.back() == work.size();
  bounds.moments.back() = ends_work ? std::max(window.end, last_issue) : last_issue;
  if (bounds.positions.front() == 0)
    bounds.moments.front() = std::min(bounds.moments.front(), window.start);
  return bounds;
}

std::vector<Interval> TimeSteps(const IssuedWork& work, const StepBounds& bounds, Interval window) {
  Nanos end = std::clamp(bounds.moments.front(), window.start, window.end);
  const auto extend = [&](size_t from, size_t to) {
    for (; from < to; ++from) end = std::clamp(work[from].time.end, end, window.end);
  };
  // Work that merely runs beside the loop, such as a long copy, does not delay its start.
  extend(0, bounds.positions.front());
  if (bounds.positions.front() < work.size()) {
    end = std::clamp(work[bounds.positions.front()].time.start, window.start, end);
  }

  std::vector<Interval> times;
  for (size_t step = 0; step + 1 < bounds.positions.size(); ++step) {
    const Nanos start = end;
    extend(bounds.positions[step], bounds.positions[step + 1]);
    times.push_back({start, end});
  }
  return times;
}

std::vector<bool> FindTypicalSteps(const StepBounds& bounds) {
  std::vector<size_t> lengths;
  for (size_t step = 1; step < bounds.positions.size(); ++step) {
    lengths.push_back(bounds.positions[step] - bounds.positions[step - 1]);
  }
  std::vector<size_t> shuffled = lengths;
  const size_t usual = Quantile(shuffled, 0.5);

  std::vector<bool> is_typical;
  is_typical.reserve(lengths.size());
  for (const size_t length : lengths) {
    is_typical.push_back(std::max(length, usual) - std::min(length, usual) <= usual / 4 + 1);
  }
  return is_typical;
}

size_t CountWarmUpSteps(const Steps& steps) {
  std::vector<Nanos> durations(steps.times.size());
  std::ranges::transform(steps.times, durations.begin(), &Interval::duration);
  const Nanos usual = Quantile(durations, 0.5);
  size_t warm_up = 0;
  while (2 * (warm_up + 1) <= steps.times.size() &&
         (!steps.is_typical[warm_up] || steps.times[warm_up].duration() > 2 * usual)) {
    ++warm_up;
  }
  return warm_up;
}

// Many brief operations can outnumber the ones that take the time.
bool HoldsEnoughWork(const IssuedWork& work, const StepBounds& bounds) {
  Nanos inside = 0;
  Nanos all = 0;
  for (size_t position = 0; position < work.size(); ++position) {
    const Nanos duration = work[position].time.duration();
    all += duration;
    if (position >= bounds.positions.front() && position < bounds.positions.back())
      inside += duration;
  }
  return inside >= all / 3;
}

}  // namespace

std::optional<Steps> FindSteps(const Trace& trace, const Scope& scope) {
  const IssuedWork work(trace, scope);
  // Work without calls cannot be placed in a step, and would pass for start-up.
  size_t in_scope = 0;
  size_t without_call = 0;
  for (OpIndex op = 0; op < trace.ops.size(); ++op) {
    if (!scope.has_op[op] || trace.ops[op].IsMigration()) continue;
    ++in_scope;
    if (trace.ops[op].call == kNone) ++without_call;
  }
  if (work.size() == 0 || 4 * without_call > in_scope) return std::nullopt;
  std::optional<StepBounds> bounds = BoundsFromRanges(trace, scope, work);
  if (!bounds) bounds = BoundsFromRepetition(work, scope.window);
  if (!bounds || !HoldsEnoughWork(work, *bounds)) return std::nullopt;

  Steps steps = {.range = bounds->range,
                 .times = TimeSteps(work, *bounds, scope.window),
                 .is_typical = FindTypicalSteps(*bounds)};
  // Who names a range has said what to judge. A loop found in it counts only if it fills it.
  if (scope.range && !steps.range) {
    if (steps.steady().duration() <= scope.window.duration() / 10 * 8) return std::nullopt;
    steps.issued = scope.window;
    return steps;
  }

  const size_t warm_up = CountWarmUpSteps(steps);
  steps.times.erase(steps.times.begin(), steps.times.begin() + warm_up);
  steps.is_typical.erase(steps.is_typical.begin(), steps.is_typical.begin() + warm_up);
  steps.issued = {bounds->moments[warm_up], bounds->moments.back()};
  const bool has_typical = std::count(steps.is_typical.begin(), steps.is_typical.end(), true) > 0;
  if (!has_typical || steps.steady().duration() <= 0) return std::nullopt;
  return steps;
}

}  // namespace traceanalyze
