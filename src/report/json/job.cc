#include "report/narrative/job.h"

#include <algorithm>
#include <span>
#include <utility>

#include "report/json/parts.h"
#include "report/keys.h"

namespace traceanalyze {
namespace {

// Of each member. A thousand such reports then merge in under a gibibyte.
constexpr size_t kMostCollectivesKept = 20'000;

Json TimeUseJson(const TimeUse& use) {
  const auto file_use = use.state == HostState::kReadingFile   ? Json("reading")
                        : use.state == HostState::kWritingFile ? Json("writing")
                                                               : Json();
  Json json = {{"kind", kTimeUseKeys[static_cast<size_t>(use.kind)]},
               {"share", FractionJson(use.share)},
               {"activity", use.kind == TimeUse::Kind::kHost ? Json(KeyOf(use.activity)) : Json()},
               {"file_use", file_use},
               {"direction", KeyOf(use.direction)},
               {"pageable", use.is_pageable},
               {"rule", use.rule},
               {"call", use.where.call},
               {"range", use.where.range}};
  AddMembers(json, LocationJson(use.where.location));
  return json;
}

Json IdentityJson(const Member& member) {
  return {{"rank", OrNull(member.rank)},
          {"host", member.host},
          {"pid", member.pid},
          {"device", member.device}};
}

Json StragglerJson(const Straggler& straggler) {
  return {{"member", straggler.member},
          {"delay_ns", straggler.delay},
          {"steps", straggler.steps},
          {"cause", straggler.cause ? TimeUseJson(*straggler.cause) : Json()}};
}

Json SharedFaultJson(const SharedFault& fault) {
  return {{"rule", fault.rule},
          {"members", fault.members},
          {"saving_on_all_ns", fault.saving_on_all},
          {"saving_on_first_ns", fault.saving_on_first}};
}

Json UnmatchedJson(const JobDiagnosis& job) {
  const auto absence_json = [](const Absence& absence) {
    return Json{{"member", absence.member},
                {"before", absence.before},
                {"between", absence.between},
                {"after", absence.after}};
  };
  const auto kernels_json = [](const UnmatchedKernels& kernels) {
    return Json{{"communicator", kernels.communicator},
                {"operation", kernels.operation},
                {"count", kernels.count},
                {"duration_ns", kernels.duration}};
  };
  return {{"missing_ranks", job.missing_ranks},
          {"missing_count", job.missing_count},
          {"strangers", job.strangers},
          {"absences", ListJson(job.absences, absence_json)},
          {"kernels", ListJson(job.unmatched, kernels_json)}};
}

// The moment after which a member has no more collectives than are kept.
Nanos KeptAfter(const Exchanges& exchanges, Index member) {
  std::vector<Nanos> ends;
  for (const Series& series : exchanges.series) {
    if (series.member != member) continue;
    for (const Arrival& arrival : series.arrivals) ends.push_back(arrival.time.end);
  }
  if (ends.size() <= kMostCollectivesKept) return -1;
  const auto last_dropped = ends.end() - kMostCollectivesKept - 1;
  std::ranges::nth_element(ends, last_dropped);
  return *last_dropped;
}

// Differences keep the numbers short.
Json SeriesJson(const Series& series, Nanos kept_after) {
  std::vector<int64_t> ends, durations, overlaps, sequences;
  const bool is_numbered = series.IsNumbered();
  Arrival before = {.sequence = 0};
  for (const Arrival& arrival : series.arrivals) {
    if (arrival.time.end <= kept_after) continue;
    ends.push_back(arrival.time.end - before.time.end);
    durations.push_back(arrival.time.duration());
    overlaps.push_back(arrival.overlapped);
    if (is_numbered) sequences.push_back(arrival.sequence - before.sequence);
    before = arrival;
  }
  const Channel& channel = series.channel;
  return {{"communicator", channel.communicator},
          {"operation", channel.operation},
          {"sender", channel.sender},
          {"receiver", channel.receiver},
          {"needs_all", channel.needs_all},
          {"group_size", series.group_size},
          {"end_steps_ns", ends},
          {"durations_ns", durations},
          {"overlapped_ns", overlaps},
          {"sequence_steps", sequences}};
}

}  // namespace

Json JobJson(const std::optional<JobDiagnosis>& job) {
  if (!job) return nullptr;
  Json members = Json::array();
  for (size_t member = 0; member < job->members.size(); ++member) {
    const MemberTimes& times = job->times[member];
    Json json = IdentityJson(job->members[member]);
    AddMembers(json, {{"waiting_ns", times.waiting},
                      {"stalled_ns", times.stalled},
                      {"communicating_ns", times.communicating},
                      {"unmatched_ns", times.unmatched},
                      {"clock_shift_ns", job->members[member].clock_shift}});
    members.push_back(std::move(json));
  }
  return {{"summary", StragglerSentences(*job)},
          {"collectives", job->collectives},
          {"inferred", job->is_inferred},
          {"partial", job->is_partial},
          {"clock_error_ns", job->clock_error},
          {"duration_ns", job->duration},
          {"steps", job->steps},
          {"stragglers", ListJson(job->stragglers, StragglerJson)},
          {"shared_faults", ListJson(job->shared_faults, SharedFaultJson)},
          {"unmatched", UnmatchedJson(*job)},
          {"members", std::move(members)}};
}

Json CollectivesJson(const Report& report) {
  if (report.program.collectives.empty()) return nullptr;
  const Exchanges& exchanges = report.program.collectives.exchanges;
  const RanksDiagnosis& ranks = report.diagnosis.ranks;
  Json members = Json::array();
  for (Index index = 0; index < exchanges.members.size(); ++index) {
    const Member& member = exchanges.members[index];
    const Nanos kept_after = KeptAfter(exchanges, index);
    Json channels = Json::array();
    for (const Series& series : exchanges.series) {
      if (series.member == index && series.span().end > kept_after)
        channels.push_back(SeriesJson(series, kept_after));
    }
    Json json = IdentityJson(member);
    json["gpu"] = member.gpu;
    json["job_size"] = member.job_size;
    json["origin_ns"] = report.trace.processes[member.process].clock.origin;
    json["account"] = ListJson(ranks.accounts[index], TimeUseJson);
    json["channels"] = std::move(channels);
    members.push_back(std::move(json));
  }
  std::vector<Nanos> work;
  for (const Interval span : ranks.outline.work) work.insert(work.end(), {span.start, span.end});
  const std::span steps(ranks.outline.step_ends);
  const std::span kept = steps.last(std::min(steps.size(), kMostCollectivesKept));
  return {{"may_be_waiting", ranks.may_be_waiting.has_value()},
          {"work_ns", work},
          {"step_ends_ns", std::vector<Nanos>(kept.begin(), kept.end())},
          {"members", std::move(members)}};
}

}  // namespace traceanalyze
