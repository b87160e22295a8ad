#include "analysis/step_bounds.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

#include "analysis/repetition.h"

namespace traceanalyze {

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
  // Loading a model's weights is a loop too, but not the one that is wanted.
  constexpr size_t kMostInputsOfAStep = 16;
  const auto next_kernel = [&](size_t position) {
    while (position < work.size() && work[position].kind != OpKind::kKernel) ++position;
    return position;
  };
  const size_t first_kernel = next_kernel(0);
  const bool has_kernels = first_kernel < work.size();
  const size_t skipped =
      has_kernels ? first_kernel - std::min(first_kernel, kMostInputsOfAStep) : 0;

  absl::flat_hash_map<std::tuple<StringId, OpKind, Direction, int>, uint32_t> symbol_of;
  std::vector<uint32_t> symbols(work.size() - skipped);
  for (size_t position = 0; position < symbols.size(); ++position) {
    const Op& op = work[skipped + position];
    const int size_class = static_cast<int>(std::bit_width(op.bytes)) / 4;
    const auto next = static_cast<uint32_t>(symbol_of.size());
    symbols[position] =
        symbol_of.try_emplace({op.name, op.kind, Direction{op.direction}, size_class}, next)
            .first->second;
  }

  // A graph's nodes repeat within one call, and a step cannot end there.
  StepBounds bounds;
  const auto start_of = [&](size_t position) { return work[skipped + position].time.start; };
  for (size_t position : FindIterations(symbols, start_of)) {
    position += skipped;
    const bool is_end = position == work.size();
    if (position > 0 && !is_end && work[position].call == work[position - 1].call) continue;
    bounds.positions.push_back(position);
    bounds.moments.push_back(work.CallTime(is_end ? position - 1 : position).start);
  }
  if (bounds.positions.size() < 4) return std::nullopt;
  if (has_kernels && next_kernel(bounds.positions[1]) >= bounds.positions.back())
    return std::nullopt;

  // Calls between the loop and other work belong to that work. With no such work, to the loop.
  const Nanos last_issue = work.CallTime(bounds.positions.back() - 1).end;
  const bool ends_work = bounds.positions.back() == work.size();
  bounds.moments.back() = ends_work ? std::max(window.end, last_issue) : last_issue;
  if (bounds.positions.front() == 0)
    bounds.moments.front() = std::min(bounds.moments.front(), window.start);
  return bounds;
}

}  // namespace traceanalyze
