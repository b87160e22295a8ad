#include "rules/verdict.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace traceanalyze {
namespace {

using Phases = std::span<const PhaseDiagnosis* const>;

std::string KeyOfPart(Part part) { return std::string(kPartKeys[static_cast<size_t>(part)]); }

// Each figure is that of the device where it is largest. None counts communication kernels, which
// may only be spinning: the critical path tells how much of their time matters.
struct Busiest {
  Nanos any = 0;
  Nanos link = 0;
  Nanos kernel = 0;
};

Busiest FindBusiest(Phases phases) {
  std::map<DeviceIndex, Busiest> sums;
  Busiest most;
  for (const PhaseDiagnosis* phase : phases) {
    for (const DeviceOccupancy& device : phase->occupancy.devices) {
      Busiest& sum = sums[device.device];
      // Work that is issued in a phase may run on past it.
      sum.any += std::min(device.busy.working, phase->duration());
      sum.link += std::min(device.busy.link(), phase->duration());
      sum.kernel += std::min(device.busy.compute, phase->duration());
      most = {std::max(most.any, sum.any), std::max(most.link, sum.link),
              std::max(most.kernel, sum.kernel)};
    }
  }
  return most;
}

// The critical path's time, by the resource that limits it.
struct Shares {
  Nanos link = 0;
  Nanos compute = 0;
  Nanos communication = 0;
  Nanos host = 0;

  void Add(const PartTimes& phase, const Busiest& busy) {
    const Nanos in_kernels = phase[Part::kKernel] + phase[Part::kDeviceCopy];
    link += phase[Part::kLink] + phase[Part::kStaging];
    compute += in_kernels;
    communication += phase[Part::kCommunication];
    const Nanos on_gpu = busy.kernel + phase[Part::kCommunication];
    // A host that issues work just in time is on the path. But where the kernels or the link are
    // busy four fifths of the time, a faster host would gain little, and the time is theirs.
    const bool is_in_time = 5 * std::max(busy.link, on_gpu) >= 4 * phase.duration();
    Nanos& limit = !is_in_time                                ? host
                   : busy.link > on_gpu                       ? link
                   : phase[Part::kCommunication] > in_kernels ? communication
                                                              : compute;
    limit += phase[Part::kHost] + phase[Part::kCall];
  }
};

std::optional<Verdict> FindDoubt(const PartTimes& path) {
  for (const Part part : {Part::kRecording, Part::kUncaptured}) {
    const double share = Share(path[part], path.duration());
    if (share > 0.5) return Verdict{VerdictKind::kUnknown, KeyOfPart(part), share};
  }
  if (path.duration() > 0 && path.UnexplainedShare() <= kMostUnexplained) return std::nullopt;
  return Verdict{VerdictKind::kUnknown, KeyOfPart(Part::kUnexplained), path.UnexplainedShare()};
}

Nanos TimeOnInput(Phases phases) {
  Nanos sum = 0;
  for (const PhaseDiagnosis* phase : phases) {
    for (const HostTime& time : phase->host.times)
      sum += time.activity == Activity::kInput ? time.duration : 0;
  }
  return sum;
}

// `path` is the sum of the phases'.
Verdict LimitOf(const PartTimes& path, Phases phases, absl::FunctionRef<IdleTime()> idle,
                Pacing pacing) {
  if (const std::optional<Verdict> doubt = FindDoubt(path)) return *doubt;
  const Busiest busy = FindBusiest(phases);
  const Nanos gpu_idle =
      std::max<Nanos>(0, path.duration() - busy.any - path[Part::kCommunication]);
  Shares shares;
  for (size_t phase = 0; phase < phases.size(); ++phase)
    shares.Add(phases[phase]->spent, FindBusiest(phases.subspan(phase, 1)));
  const auto [link, compute, communication, host] = shares;
  const Nanos busiest = std::max(busy.link, busy.kernel);

  const auto verdict = [&](VerdictKind kind, Part cause, Nanos time) {
    return Verdict{kind, KeyOfPart(cause), std::min(1.0, Share(time, path.duration()))};
  };
  // A loop that was seen to wait is paced, however little it waits.
  const bool waits = pacing == Pacing::kSleeps || pacing == Pacing::kAwaitsOutside;
  if (waits || host >= std::max({link, compute, communication})) {
    Verdict of_host =
        verdict(VerdictKind::kPaced,
                path[Part::kCall] > path[Part::kHost] ? Part::kCall : Part::kHost, gpu_idle);
    of_host.pacing = pacing;
    if (waits) return of_host;
    if (3 * gpu_idle < path.duration()) of_host.busiest = Share(busiest, path.duration());
    if (pacing == Pacing::kAssumed) return of_host;
    const IdleTime gaps = idle();
    const bool loads = 2 * gaps.in_data_loader > gaps.duration || 2 * TimeOnInput(phases) > host;
    of_host.kind = loads ? VerdictKind::kInput : VerdictKind::kHost;
    return of_host;
  }
  if (link > std::max(compute, communication)) {
    return verdict(VerdictKind::kLink,
                   path[Part::kStaging] > path[Part::kLink] ? Part::kStaging : Part::kLink,
                   std::max(link, busy.link));
  }
  if (communication > compute)
    return verdict(VerdictKind::kCommunication, Part::kCommunication, communication);
  if (path[Part::kDeviceCopy] > std::max(path[Part::kKernel], busy.kernel)) {
    return verdict(VerdictKind::kCompute, Part::kDeviceCopy, compute);
  }
  return verdict(VerdictKind::kCompute, Part::kKernel, std::max(busy.kernel, path[Part::kKernel]));
}

// The verdict where fixing `rule`, with any others, saves this share of the time.
Verdict Serialized(const Verdict& limit, const std::string& rule, double share) {
  Verdict verdict = {VerdictKind::kSerialization, rule, std::min(share, 1.0)};
  // Staging is the fault itself, and no second limit.
  if (share < 0.5 && limit.cause != KeyOfPart(Part::kStaging)) verdict.mostly = limit.kind;
  return verdict;
}

// What a finding is worth in one phase: its saving or, if that is withheld, its share of the path.
Nanos WeightIn(const Finding& finding, Index phase, const PathBreakdown& path) {
  const auto found = std::ranges::find(finding.phases, phase, &FindingInPhase::phase);
  if (found == finding.phases.end()) return -1;
  if (found->saving) return *found->saving;
  const auto cause = std::ranges::find(path.causes, finding.rule, &TimePart::key);
  return cause == path.causes.end() ? 0 : cause->duration;
}

// That of its longest paced loop, if such loops have most of the work's time.
Pacing PacingOfRun(const Diagnosis& diagnosis, Nanos work) {
  Nanos paced = 0;
  std::pair<Nanos, Pacing> longest = {0, Pacing::kFree};
  for (const PhaseDiagnosis& phase : diagnosis.phases) {
    if (phase.pacing == Pacing::kFree) continue;
    paced += phase.spent.duration();
    longest = std::max(longest, {phase.spent.duration(), phase.pacing});
  }
  return 2 * paced > work ? longest.second : Pacing::kFree;
}

}  // namespace

Verdict FindLimit(const PhaseDiagnosis& phase, absl::FunctionRef<IdleTime()> idle) {
  const PhaseDiagnosis* only = &phase;
  return LimitOf(phase.spent, {&only, 1}, idle, phase.pacing);
}

Verdict JudgePhase(const Diagnosis& diagnosis, Index index, double warning_share) {
  const PhaseDiagnosis& phase = diagnosis.phases[index];
  const Verdict& limit = phase.verdict;
  const PathBreakdown& path = phase.critical_path;
  const Finding* heaviest = nullptr;
  Nanos saving = -1;
  for (const std::vector<Finding>* findings : {&diagnosis.findings, &diagnosis.setup_findings}) {
    for (const Finding& finding : *findings) {
      if (WeightIn(finding, index, path) <= saving) continue;
      heaviest = &finding;
      saving = WeightIn(finding, index, path);
    }
  }
  if (heaviest == nullptr || limit.kind == VerdictKind::kPaced) return limit;
  // Faults that mask each other save only together.
  const auto warns_here = [&](const Finding& finding) {
    return finding.severity == Severity::kWarning && WeightIn(finding, index, path) >= 0;
  };
  const auto warning = std::ranges::find_if(diagnosis.findings, warns_here);
  if (warning != diagnosis.findings.end() && phase.fixed_saving && *phase.fixed_saving > saving) {
    saving = *phase.fixed_saving;
    if (heaviest->severity != Severity::kWarning) heaviest = &*warning;
  }
  const double share = Share(saving, phase.spent.OwnTime());
  const double least = IsWork(phase.kind) ? warning_share : kMuchOfTheRun;
  return saving > 0 && share >= least ? Serialized(limit, heaviest->rule, share) : limit;
}

Verdict JudgeRun(const Diagnosis& diagnosis, absl::FunctionRef<IdleTime()> idle) {
  std::vector<const PhaseDiagnosis*> phases;
  for (const PhaseDiagnosis& phase : diagnosis.phases) {
    if (IsWork(phase.kind)) phases.push_back(&phase);
  }
  const PartTimes work = diagnosis.SpentOnWork();
  Verdict limit = LimitOf(work, phases, idle, PacingOfRun(diagnosis, work.duration()));
  const auto first = std::ranges::find(diagnosis.findings, Severity::kWarning, &Finding::severity);
  if (first == diagnosis.findings.end()) return limit;
  const Nanos saving = diagnosis.doubt ? first->critical_path : diagnosis.fixed_saving;
  return Serialized(limit, first->rule, Share(saving, diagnosis.spent.OwnTime()));
}

bool CouldOverlapMore(const Occupancy& occupancy, Nanos floor) {
  // Some GPU would be busy for a fifth less of the time if all its work ran at once.
  const auto takes_turns = [&](const DeviceOccupancy& device) {
    const BusyTimes& busy = device.busy;
    const Nanos longest = std::max({busy.upload, busy.download, busy.compute});
    return Share(busy.compute + busy.exposed() - longest, occupancy.duration) > 0.2;
  };
  // A pipeline that is filled and drained comes this close to its floor.
  return floor > 0 && Share(floor, occupancy.duration) < 0.7 &&
         std::ranges::any_of(occupancy.devices, takes_turns);
}

}  // namespace traceanalyze
