#include "rules/host/lead.h"

#include <algorithm>
#include <cmath>

#include "program/frame_origin.h"
#include "program/frameworks/usage.h"
#include "program/host/loader.h"

namespace traceanalyze {
namespace {

// With fewer, a graph's own launch would cost about as much as those that it replaces.
constexpr uint64_t kFewestLaunches = 5;

uint64_t CountLaunches(const Program& program, const Phase& phase, Index step) {
  const auto index = static_cast<Index>(&phase - program.outline.phases.data());
  const LargeVector<Call>& calls = program.trace.calls;
  const bool is_bounded = step != kNone && step + 1 < phase.steps.size();
  const Nanos from = step == kNone ? 0 : phase.steps[step].issued;
  OutlineCursor cursor(program.outline);
  uint64_t launches = 0;
  const auto start_of = [](const Call& call) { return call.time.start; };
  for (auto call = std::ranges::lower_bound(calls, from, {}, start_of); call != calls.end();
       ++call) {
    if (is_bounded && call->time.start >= phase.steps[step + 1].issued) break;
    if (call->kind != CallKind::kLaunch || !program.scope.has_call[call - calls.begin()]) continue;
    if (step == kNone && !program.trace.segment.Owns(*call)) continue;
    const OutlineCursor::Place place = cursor.PlaceOf(*call);
    launches += uint64_t{place.phase == index && (step == kNone || place.step == step)};
  }
  return launches;
}

std::optional<LaunchLimit> FindLaunchLimit(const Program& program, const Phase& phase,
                                           const PathTotals& path, const PhaseDiagnosis& judged,
                                           Nanos recording) {
  const Nanos host = path[Part::kHost] + path[Part::kCall];
  if (2 * path.host.launching() <= host) return std::nullopt;
  LaunchLimit limit = {.duration = judged.steps ? judged.steps->median : judged.duration()};
  limit.launches =
      CountLaunches(program, phase, judged.steps ? phase.StepNearest(limit.duration) : kNone);
  if (limit.launches < kFewestLaunches) return std::nullopt;

  // The GPU's work stays, and so does the host's between bursts of launches.
  Nanos busy = 0;
  for (const DeviceOccupancy& device : judged.occupancy.devices)
    busy = std::max(busy, device.busy.working + path[Part::kCommunication]);
  const double left = Share(busy + host - path.host.launching(), path.duration());
  limit.best = std::llround(std::min(1.0, left) * static_cast<double>(limit.duration));
  limit.duration = std::max(limit.best, limit.duration - recording);
  return limit;
}

StackIndex UsualStackOf(Activity activity, const HostTally& host) {
  std::pair<Nanos, StackIndex> longest = {0, kNone};
  for (const auto& [doing, time] : host.times()) {
    if (doing.activity == activity) longest = std::max(longest, {time, doing.stack});
  }
  return longest.second;
}

// For a library that prepares its uploads in a function of its own.
std::optional<CopyingAdvice> AdviseOnCopying(const Program& program, const HostTally& host) {
  const Trace& trace = program.trace;
  Usage usage = {.traits = {Trait::kUpload}};
  for (StackIndex at = UsualStackOf(Activity::kCopying, host);
       program.meanings.OfStack(at).Has(Role::kCopying); at = trace.stacks[at].caller) {
    usage.library = FrameworkOf(trace.frames[trace.stacks[at].frame], trace.strings);
  }
  if (usage.library == nullptr) return std::nullopt;
  const std::optional<IdiomaticFix> fix = FindIdiomaticFix(usage, Remedy::kPipeline);
  if (!fix) return std::nullopt;
  return CopyingAdvice{std::string(fix->idiom), std::string(fix->advice.text)};
}

LoaderAdvice AdviseOnLoader(const Program& program, const HostTally& host) {
  const Framework::Loader* loader = FindLoader(program.trace, UsualStackOf(Activity::kInput, host));
  if (loader == nullptr) {
    return {.advice =
                "Prepare the next batches on other threads or processes while the GPU works."};
  }
  return {std::string(loader->name), std::string(loader->advice)};
}

}  // namespace

std::optional<HostLead> FindLead(const Program& program, const Phase& phase, const PathTotals& path,
                                 const PhaseDiagnosis& judged, Nanos recording) {
  if (judged.verdict.kind == VerdictKind::kInput) {
    return HostLead{.loader = AdviseOnLoader(program, path.host)};
  }
  if (judged.verdict.kind != VerdictKind::kHost) return std::nullopt;
  if (const std::optional<LaunchLimit> limit =
          FindLaunchLimit(program, phase, path, judged, recording)) {
    return HostLead{.launches = limit};
  }
  std::optional<HostLead> lead = FindTopFunction(judged);
  if (lead && judged.host.times.front().activity == Activity::kCopying)
    lead->copying = AdviseOnCopying(program, path.host);
  return lead;
}

std::optional<HostLead> FindTopFunction(const PhaseDiagnosis& judged) {
  // Time in CUDA's calls is told by their names.
  if (judged.host.times.empty() || judged.spent[Part::kCall] > judged.spent[Part::kHost])
    return std::nullopt;
  const HostTime& top = judged.host.times.front();
  HostLead lead;
  for (const HostTime& time : judged.host.times) {
    if (time.activity == top.activity && time.where.function == top.where.function &&
        time.where.file == top.where.file &&
        (time.where.line == top.where.line || time.within.empty())) {
      lead.in_top_function += time.duration;
    }
  }
  // Work on less than a tenth of the time would hardly be repaid.
  const bool leads = !judged.host.too_few_samples && 10 * lead.in_top_function >= judged.duration();
  return leads ? std::optional(lead) : std::nullopt;
}

bool HasItsOwnHostCause(const StepSummary& steps, const HostProfile& usual) {
  // Some step is always the worst, and jitter alone can add a tenth or two.
  const bool stands_out =
      steps.worst_cause.key == "host" && 4 * steps.worst_cause.duration >= steps.median;
  if (!stands_out || steps.worst_host.times.empty() || usual.times.empty()) return false;
  const HostTime& own = steps.worst_host.times.front();
  const HostTime& top = usual.times.front();
  return !usual.matters || own.activity != top.activity || own.where.line != top.where.line;
}

Index ChooseLeadPhase(const Diagnosis& diagnosis) {
  // A lesser phase is left to its row in the table of phases.
  constexpr double kLeastShare = 0.25;
  Index chosen = kNone;
  for (Index index = 0; index < diagnosis.phases.size(); ++index) {
    const PhaseDiagnosis& phase = diagnosis.phases[index];
    const bool is_work = phase.kind == PhaseKind::kLoop || phase.kind == PhaseKind::kInterlude;
    if (!phase.lead || !is_work || Share(phase.duration(), diagnosis.judged_time) < kLeastShare)
      continue;
    // Where the fixes save most of the time, the findings are the lead.
    if (phase.verdict.kind == VerdictKind::kSerialization && !phase.verdict.mostly) continue;
    if (index == diagnosis.longest_loop) return index;
    if (chosen == kNone || phase.duration() > diagnosis.phases[chosen].duration()) chosen = index;
  }
  return chosen;
}

}  // namespace traceanalyze
