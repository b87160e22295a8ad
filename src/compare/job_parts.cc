#include "compare/job_parts.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>

#include "base/statistics.h"
#include "compare/json_fields.h"
#include "program/ranks/clocks.h"
#include "report/keys.h"
#include "rules/ranks/judge_job.h"
#include "trace/limits.h"

namespace traceanalyze {
namespace {

// No trace is as long, and sums of such times cannot overflow.
constexpr Nanos kLongestJob = 4 * kLongestRecord;

void RequirePossible(bool holds) {
  if (!holds) throw Json::other_error::create(0, "its collectives cannot be true", nullptr);
}

int64_t CountAt(const Json& json, int64_t most = kLongestJob) {
  const auto number = json.is_number_integer() ? json.get<int64_t>() : -1;
  RequirePossible(number >= 0 && number <= most);
  return number;
}

// Those up to `last`, which also stands for a key of a later release.
template <typename Enum>
Enum ValueWithKey(const Json& key, Enum last) {
  auto value = Enum{};
  while (value != last && key != KeyOf(value))
    value = static_cast<Enum>(static_cast<int>(value) + 1);
  return value;
}

TimeUse ReadTimeUse(const Json& json) {
  const auto* kind = std::ranges::find(kTimeUseKeys, json.at("kind").get<std::string>());
  const double share = json.at("share").get<double>();
  RequirePossible(kind != kTimeUseKeys.end() && share >= 0);
  const Json& file_use = json.at("file_use");
  TimeUse use = {.kind = static_cast<TimeUse::Kind>(kind - kTimeUseKeys.begin()),
                 .activity = ValueWithKey(json.at("activity"), Activity::kDescheduled),
                 .state = file_use == "reading"   ? HostState::kReadingFile
                          : file_use == "writing" ? HostState::kWritingFile
                                                  : HostState::kRunning,
                 .direction = ValueWithKey(json.at("direction"), Direction::kNotACopy),
                 .is_pageable = json.at("pageable").get<bool>(),
                 .rule = json.at("rule").get<std::string>(),
                 .share = std::min(share, 1.0)};
  if (use.kind != TimeUse::Kind::kHost) use.activity = Activity::kNative;
  json.at("call").get_to(use.where.call);
  json.at("range").get_to(use.where.range);
  json.at("file").get_to(use.where.location.file);
  json.at("line").get_to(use.where.location.line);
  json.at("function").get_to(use.where.location.function);
  json.at("module").get_to(use.where.location.module);
  json.at("offset").get_to(use.where.location.offset);
  return use;
}

Series ReadSeries(const Json& json, Index member) {
  Series series = {
      .member = member,
      .channel = {json.at("communicator").get<std::string>(),
                  json.at("operation").get<std::string>(), json.at("sender").get<int>(),
                  json.at("receiver").get<int>(), json.at("needs_all").get<bool>()},
      .group_size = static_cast<int>(CountAt(json.at("group_size"), INT32_MAX))};
  const Json::array_t& ends = ListAt(json, "end_steps_ns");
  const Json::array_t& durations = ListAt(json, "durations_ns");
  const Json::array_t& overlaps = ListAt(json, "overlapped_ns");
  const Json::array_t& sequences = ListAt(json, "sequence_steps");
  RequirePossible(!ends.empty() && durations.size() == ends.size() &&
                  overlaps.size() == ends.size() &&
                  (sequences.empty() || sequences.size() == ends.size()));
  series.arrivals.reserve(ends.size());
  Nanos end = 0;
  int64_t sequence = sequences.empty() ? -1 : 0;
  for (size_t at = 0; at < ends.size(); ++at) {
    end += CountAt(ends[at], kLongestJob - end);
    if (!sequences.empty()) sequence += CountAt(sequences[at], INT64_MAX - sequence);
    series.arrivals.push_back(
        {{end - CountAt(durations[at], end), end}, CountAt(overlaps[at]), sequence});
  }
  return series;
}

// Counts every member's times from the median origin. One that is too far from it for that, as a
// clock that was never set is, starts there too, in an era of its own.
std::vector<Nanos> PlaceOnOneClock(const std::vector<Nanos>& origins, Exchanges& exchanges) {
  std::vector<Nanos> offsets = origins;
  const Nanos usual = Quantile(offsets, 0.5);
  for (Index member = 0; member < origins.size(); ++member) {
    const bool is_near = !__builtin_sub_overflow(origins[member], usual, &offsets[member]) &&
                         offsets[member] > -kLongestJob && offsets[member] < kLongestJob;
    if (!is_near) offsets[member] = 0;
    exchanges.members[member].era = is_near ? 0 : member + 1;
  }
  for (Series& series : exchanges.series) {
    const ClockFit move = {.shift = offsets[series.member]};
    for (Arrival& arrival : series.arrivals) arrival.time = move.Applied(arrival.time);
  }
  return offsets;
}

// The member to whose clock most others were fitted. Its outline needs no correction.
Index FindReference(const Exchanges& exchanges) {
  std::map<Index, size_t> sizes;
  for (const Member& member : exchanges.members) ++sizes[member.era];
  const auto merit = [&](const Member& member) {
    return std::tuple(sizes[member.era], -member.clock_error, -std::abs(member.clock_shift));
  };
  return std::ranges::max_element(exchanges.members, {}, merit) - exchanges.members.begin();
}

}  // namespace

JobPart ReadJobPart(const Json& report) {
  JobPart part;
  const auto found = report.find("collectives");
  if (found == report.end() || found->is_null()) return part;
  const Json::array_t& work = ListAt(*found, "work_ns");
  for (size_t at = 0; at + 1 < work.size(); at += 2) {
    part.outline.work.push_back({CountAt(work[at]), CountAt(work[at + 1])});
  }
  for (const Json& end : ListAt(*found, "step_ends_ns"))
    part.outline.step_ends.push_back(CountAt(end));
  for (const Json& member : ListAt(*found, "members")) {
    for (const Json& series : ListAt(member, "channels")) {
      part.exchanges.series.push_back(ReadSeries(series, part.origins.size()));
    }
    RequirePossible(!ListAt(member, "channels").empty());
    part.exchanges.members.push_back({.rank = Nullable<int>(member.at("rank")),
                                      .host = member.at("host").get<std::string>(),
                                      .pid = member.at("pid").get<int64_t>(),
                                      .device = member.at("device").get<int64_t>(),
                                      .gpu = member.value("gpu", ""),
                                      .job_size = member.at("job_size").get<int>()});
    part.origins.push_back(member.at("origin_ns").get<Nanos>());
    std::ranges::transform(ListAt(member, "account"),
                           std::back_inserter(part.accounts.emplace_back()), ReadTimeUse);
  }
  return part;
}

std::optional<JobDiagnosis> JoinJobParts(std::vector<JobPart> parts, double least_share) {
  JobPart whole;
  std::vector<const JobOutline*> outlines;
  std::vector<Member>& members = whole.exchanges.members;
  for (JobPart& part : parts) {
    const Index first = members.size();
    for (Series& series : part.exchanges.series) {
      series.member += first;
      whole.exchanges.series.push_back(std::move(series));
    }
    for (Member& member : part.exchanges.members) {
      const bool is_same_process =
          members.size() > first &&
          std::tie(members.back().pid, members.back().host, members.back().rank) ==
              std::tie(member.pid, member.host, member.rank);
      member.clock = member.process = is_same_process ? members.back().process : members.size();
      members.push_back(std::move(member));
      outlines.push_back(&part.outline);
    }
    std::ranges::copy(part.origins, std::back_inserter(whole.origins));
    std::ranges::move(part.accounts, std::back_inserter(whole.accounts));
  }
  if (members.size() < 2) return std::nullopt;
  MarkSharedGpus(members);

  const std::vector<Nanos> offsets = PlaceOnOneClock(whole.origins, whole.exchanges);
  AlignClocks(whole.exchanges, Drift::kRemoved);
  const Index reference = FindReference(whole.exchanges);
  const ClockFit move = {.shift = offsets[reference] + members[reference].clock_shift};
  JobOutline outline = *outlines[reference];
  for (Interval& span : outline.work) span = move.Applied(span);
  for (Nanos& end : outline.step_ends) end += move.shift;
  return JudgeJob(whole.exchanges, Match(whole.exchanges), outline, whole.accounts, least_share);
}

}  // namespace traceanalyze
