#include "program/ranks/collectives.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "base/intervals.h"
#include "program/frameworks/nccl.h"
#include "program/ranks/clocks.h"
#include "program/ranks/describe_kernels.h"
#include "program/ranks/shared_gpus.h"
#include "trace/shift_processes.h"

namespace traceanalyze {
namespace {

using ClockKey = std::tuple<Index, std::string, Index>;

ClockKey ClockKeyOf(const Process& process) {
  return {process.clock.era, process.host, process.host.empty() ? process.clock.source : 0};
}

void AddMembers(const Trace& trace, const std::vector<CollectiveKernel>& kernels,
                Collectives& collectives) {
  std::map<std::pair<ProcessIndex, DeviceIndex>, Index> members;
  for (const CollectiveKernel& kernel : kernels) {
    const Op& op = trace.ops[kernel.op];
    members.try_emplace({trace.ProcessOf(op), trace.DeviceOf(op)});
  }
  std::map<ClockKey, Index> clocks;
  for (auto& [place, index] : members) {
    const Process& process = trace.processes[place.first];
    index = collectives.exchanges.members.size();
    collectives.exchanges.members.push_back(
        {.rank = process.rank,
         .host = process.host,
         .pid = process.pid,
         .device = trace.devices[place.second].id,
         .gpu = trace.devices[place.second].uuid,
         .job_size = process.job_size,
         .process = place.first,
         .clock = clocks.try_emplace(ClockKeyOf(process), clocks.size()).first->second,
         .era = process.clock.era,
         .clock_shift = process.clock.shift,
         .clock_error = process.clock.error});
  }
  MarkSharedGpus(collectives.exchanges.members);
  for (const Stream& stream : trace.streams) {
    const auto member = members.find({trace.contexts[stream.context].process, stream.device});
    collectives.member_of_stream.push_back(member == members.end() ? kNone : member->second);
  }
}

// Without its arrivals.
Series SeriesOf(const Trace& trace, const Collective& collective, const CollectiveKind& kind,
                const Member& member) {
  using Shape = CollectiveKind::Shape;
  Series series = {.channel = {.communicator = std::string(trace.strings[collective.communicator]),
                               .operation = std::string(kind.name),
                               .needs_all = kind.shape == Shape::kAllToAll}};
  if (kind.shape <= Shape::kRooted) series.group_size = std::max(0, collective.group_size);
  const int self = collective.self >= 0 ? collective.self : member.rank.value_or(-1);
  const bool is_directed = kind.shape == Shape::kSend || kind.shape == Shape::kReceive;
  if (is_directed && self >= 0 && collective.peer >= 0) {
    series.channel.sender = kind.shape == Shape::kSend ? self : collective.peer;
    series.channel.receiver = kind.shape == Shape::kSend ? collective.peer : self;
    series.group_size = 2;
  }
  return series;
}

// With no matching, and nothing overlapped.
Collectives ListCollectives(const Trace& trace, const Meanings& meanings) {
  Collectives collectives;
  std::vector<CollectiveKernel> kernels = DescribeCommunicationKernels(trace, meanings);
  if (kernels.empty()) return collectives;
  AddMembers(trace, kernels, collectives);
  std::ranges::stable_sort(
      kernels, {}, [&](const CollectiveKernel& kernel) { return trace.ops[kernel.op].time.end; });
  std::map<std::pair<StringId, StringId>, CollectiveKind> kinds;
  std::map<std::pair<Index, Channel>, Index> positions;
  std::vector<Series>& all = collectives.exchanges.series;
  for (const auto& [index, collective] : kernels) {
    const Op& op = trace.ops[index];
    const auto [known, is_new_kind] = kinds.try_emplace({op.name, collective.operation});
    CollectiveKind& kind = known->second;
    if (is_new_kind)
      kind = KindOfCollective(trace.strings[op.name], trace.strings[collective.operation]);
    const Index member = collectives.member_of_stream[op.stream];
    Series series = SeriesOf(trace, collective, kind, collectives.exchanges.members[member]);
    series.member = member;
    const auto [position, is_new] = positions.try_emplace({member, series.channel}, all.size());
    if (is_new) {
      all.push_back(std::move(series));
      collectives.ops.emplace_back();
    }
    // Each rank counts only its own sends and receives.
    const bool is_counted = kind.shape <= CollectiveKind::Shape::kRooted;
    all[position->second].arrivals.push_back(
        {.time = op.time, .sequence = is_counted ? collective.sequence : -1});
    collectives.ops[position->second].push_back(index);
  }
  return collectives;
}

void MeasureOverlap(const Trace& trace, const Meanings& meanings, Collectives& collectives) {
  std::vector<IntervalSet> computing(collectives.exchanges.members.size());
  for (const Op& op : trace.ops) {
    const Index member = collectives.member_of_stream[op.stream];
    if (member != kNone && op.kind == OpKind::kKernel && !meanings.IsCommunication(op))
      computing[member].Append(op.time);
  }
  for (Series& series : collectives.exchanges.series) {
    for (Arrival& arrival : series.arrivals) {
      arrival.overlapped = computing[series.member].DurationWithin(arrival.time);
    }
  }
}

}  // namespace

Collectives FindCollectives(const Trace& trace, const Meanings& meanings) {
  Collectives collectives = ListCollectives(trace, meanings);
  if (collectives.empty()) return collectives;
  MeasureOverlap(trace, meanings, collectives);
  const Matching& matching = collectives.matching = Match(collectives.exchanges);
  for (size_t series = 0; series < collectives.ops.size(); ++series) {
    for (size_t at = 0; at < collectives.ops[series].size(); ++at) {
      const OpIndex op = collectives.ops[series][at];
      const Index meeting = matching.meeting_of[series][at];
      if (meeting != kNone && trace.ops[op].time.start < matching.meetings[meeting].last_start)
        collectives.early.push_back(op);
    }
  }
  std::ranges::sort(collectives.early);
  AddTimeKeepingOthersOut(trace, collectives);
  return collectives;
}

void AlignHosts(Trace& trace) {
  const auto has_first_clock = [&](const Process& process) {
    return ClockKeyOf(process) == ClockKeyOf(trace.processes.front());
  };
  if (std::ranges::all_of(trace.processes, has_first_clock)) return;
  Exchanges exchanges = ListCollectives(trace, Meanings(trace)).exchanges;
  // Stretching a trace would change its durations, so drift is left as a part of the error.
  AlignClocks(exchanges, Drift::kLeft);
  std::map<ClockKey, const Member*> of_clock;
  for (const Member& member : exchanges.members) {
    of_clock[ClockKeyOf(trace.processes[member.process])] = &member;
  }
  std::vector<Nanos> shifts(trace.processes.size());
  for (ProcessIndex index = 0; index < shifts.size(); ++index) {
    Process& process = trace.processes[index];
    const auto found = of_clock.find(ClockKeyOf(process));
    if (found == of_clock.end()) continue;
    shifts[index] = found->second->clock_shift - process.clock.shift;
    process.clock.era = found->second->era;
    process.clock.error = found->second->clock_error;
  }
  if (std::ranges::count(shifts, 0) < std::ssize(shifts)) ShiftProcesses(shifts, trace);
}

}  // namespace traceanalyze
