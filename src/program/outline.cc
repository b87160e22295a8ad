#include "program/outline.h"

#include <algorithm>
#include <cstdlib>

namespace traceanalyze {
namespace {

// The position of the last item that begins by `moment`, or else of the first.
template <typename Item, typename Begins>
Index LastBegunBy(const std::vector<Item>& items, Nanos moment, Begins begins) {
  const auto later = std::ranges::upper_bound(items, moment, {}, begins);
  return later == items.begin() ? 0 : later - items.begin() - 1;
}

// The same by when the host began them, trying `guess` and the one after it first.
template <typename Item>
Index LastIssuedBy(const std::vector<Item>& items, Nanos moment, Index guess) {
  for (Index at = guess; at < std::min<size_t>(guess + 2, items.size()); ++at) {
    if (items[at].issued <= moment && (at + 1 == items.size() || moment < items[at + 1].issued))
      return at;
  }
  return LastBegunBy(items, moment, &Item::issued);
}

}  // namespace

Index LongestOf(std::span<const Step> steps) {
  const auto length = [](const Step& step) { return step.time.duration(); };
  return std::ranges::max_element(steps, {}, length) - steps.begin();
}

Index NearestOf(std::span<const Step> steps, Nanos duration) {
  const auto distance = [&](const Step& step) { return std::abs(step.time.duration() - duration); };
  return std::ranges::min_element(steps, {}, distance) - steps.begin();
}

const PhaseRun& Outline::RunOf(const Call& call) const {
  return runs[LastBegunBy(runs, call.time.start, &PhaseRun::issued)];
}

const PhaseRun& Outline::RunOf(const Trace& trace, const Op& op) const {
  if (runs.size() == 1) return runs.front();
  if (op.call != kNone) return RunOf(trace.calls[op.call]);
  return runs[LastBegunBy(runs, op.time.start, [](const PhaseRun& run) { return run.time.start; })];
}

Index Outline::LongestLoop() const {
  Index longest = kNone;
  for (Index index = 0; index < phases.size(); ++index) {
    if (phases[index].kind != PhaseKind::kLoop) continue;
    if (longest == kNone || phases[index].time.duration() > phases[longest].time.duration()) {
      longest = index;
    }
  }
  return longest;
}

OutlineCursor::Place OutlineCursor::PlaceOf(const Call& call) {
  run_ = LastIssuedBy(outline_.runs, call.time.start, run_);
  const Index phase = outline_.runs[run_].phase;
  const std::vector<Step>& steps = outline_.phases[phase].steps;
  if (steps.empty()) return {phase};
  return {phase, step_ = LastIssuedBy(steps, call.time.start, step_)};
}

}  // namespace traceanalyze
