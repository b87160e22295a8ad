#include "hazards/hazard.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/demangle.h"
#include "hazards/kernel_arguments.h"
#include "hazards/race.h"
#include "hazards/touch_site.h"
#include "program/order/happens_before.h"

namespace traceanalyze {
namespace {

std::vector<Race> FindRaces(const Trace& trace) {
  std::vector<Race> races;
  FindStagedUploadRacesByTiming(trace, races);
  if (trace.memory.accesses.empty()) return races;

  const CallWork work(trace);
  std::vector<Conflict> conflicts = FindConflicts(trace, work);
  DropInnocentArguments(trace, work, conflicts);
  // One wait before the first kernel that uses a copy's buffer also orders the rest of its stream.
  absl::flat_hash_set<std::pair<OpIndex, StreamIndex>> reported;
  for (const Conflict& conflict : conflicts) {
    if (!reported.emplace(conflict.earlier.op, trace.ops[conflict.later.op].stream).second)
      continue;
    const std::optional<Race> staged = AsStagedUploadRace(trace, conflict);
    races.push_back(staged ? *staged : UnorderedAccess(trace, conflict));
  }
  FindOverwrittenSources(trace, work, races);
  FindEarlyReads(trace, work, races);
  return races;
}

// The first edition watched no download, had no addresses for copies with attributes, and took
// every free for a wait. `idle_frees` are those that are none, in order.
Edition FirstToFind(const Trace& trace, const Race& race, std::span<const CallIndex> idle_frees) {
  const auto has_attributes = [&](const Race::Party& party) {
    const std::string_view name = trace.strings[trace.calls[party.call].name];
    return name.find("Batch") != name.npos || name.find("WithAttributes") != name.npos;
  };
  const auto next_free = std::ranges::upper_bound(idle_frees, race.earlier.call);
  const bool is_past_free = next_free != idle_frees.end() && *next_free < race.later.call;
  return race.watch != nullptr || is_past_free || has_attributes(race.earlier) ||
                 has_attributes(race.later)
             ? kSecondEdition
             : kFirstEdition;
}

HazardSite DescribeParty(const Trace& trace, const SiteLocator& sites, const Race::Party& party) {
  HazardSite site = {sites.Describe(party.call), "change seen", trace.calls[party.call].time,
                     party.op, party.call};
  if (party.op != kNone) {
    const Op& op = trace.ops[party.op];
    site.what = NounOf(op);
    if (op.kind == OpKind::kKernel)
      site.what.append(" ").append(QualifiedName(trace.strings[op.name]));
    site.time = op.time;
  }
  return site;
}

Hazard DescribeRace(const Trace& trace, const SiteLocator& sites, const Race& race) {
  Hazard hazard = {.rule = std::string(race.rule->name),
                   .confidence = race.confidence,
                   .sites = {DescribeParty(trace, sites, race.earlier),
                             DescribeParty(trace, sites, race.later)}};
  if (race.watch != nullptr) {
    TouchSite touch = LocateTouch(trace, sites, *race.watch);
    hazard.sites.back() = std::move(touch.site);
    hazard.sites.back().call = kNone;
    hazard.caveat = std::move(touch.caveat);
  }
  if (race.buffer) {
    hazard.buffer = {race.buffer->address, race.buffer->bytes(), race.on_host};
    if (race.allocation != kNone) {
      hazard.buffer->allocated_at =
          sites.Describe(trace.memory.allocations[race.allocation].made_by);
    }
  }
  race.rule->explain(trace, race, hazard);
  return hazard;
}

}  // namespace

std::string_view NameOf(HazardConfidence confidence) {
  if (confidence == HazardConfidence::kObserved) return "observed";
  return confidence == HazardConfidence::kUnordered ? "unordered" : "possible";
}

std::vector<Hazard> FindHazards(const Program& program, std::vector<Excused>* excused) {
  const Trace& trace = program.trace;
  const Scope& scope = program.scope;
  std::vector<Race> races = FindRaces(trace);
  std::erase_if(races, [&](const Race& race) {
    if (!trace.segment.Owns(trace.calls[race.later.call])) return true;
    return !scope.has_call[race.later.call] &&
           (race.later.op == kNone || !scope.has_op[race.later.op]);
  });
  Allowances allowances(program);
  std::erase_if(races, [&](const Race& race) {
    return allowances.Excuse(race.rule->name, race.earlier.call) ||
           allowances.Excuse(race.rule->name, race.later.call);
  });
  if (excused != nullptr) {
    excused->insert(excused->end(), allowances.excused().begin(), allowances.excused().end());
  }
  if (races.empty()) return {};

  // The first race of each pair of sites is then its best example.
  std::ranges::stable_sort(
      races, {}, [](const Race& race) { return std::pair(race.confidence, race.later.call); });
  const SiteLocator& sites = program.sites;
  const absl::flat_hash_set<CallIndex> frees = FindFreesWithoutWait(trace);
  std::vector<CallIndex> idle_frees(frees.begin(), frees.end());
  std::ranges::sort(idle_frees);
  std::vector<Hazard> hazards;
  std::map<std::tuple<std::string_view, uint64_t, uint64_t>, size_t> positions;
  for (const Race& race : races) {
    const uint64_t first = sites.KeyOf(race.earlier.call);
    // The host's part is one fault, wherever it happens to be seen.
    const uint64_t second = race.later.op == kNone ? first : sites.KeyOf(race.later.call);
    const auto [position, is_new] = positions.try_emplace(
        {race.rule->name, std::min(first, second), std::max(first, second)}, hazards.size());
    if (is_new) hazards.push_back(DescribeRace(trace, sites, race));
    Hazard& hazard = hazards[position->second];
    ++hazard.count;
    hazard.found_since = std::min(hazard.found_since, FirstToFind(trace, race, idle_frees));
  }
  return hazards;
}

}  // namespace traceanalyze
