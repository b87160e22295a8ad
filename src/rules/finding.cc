#include "rules/finding.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <iterator>
#include <utility>

#include "rules/advice.h"
#include "rules/phrases.h"
#include "rules/usage.h"

namespace traceanalyze {
namespace {

// A site's own saving costs a replay.
constexpr size_t kMostSitesReplayed = 8;
constexpr char kNotReplayed[] = "only the sites of the work that block longest are replayed alone";

// Thousands of sites in a deep recursion would need memory by the square. So once a finding's
// stacks have this many frames, those of its smaller sites keep only their innermost.
constexpr size_t kMostFrames = 100'000;
constexpr size_t kFewestFramesOfASite = 8;

// Samples a millisecond apart all but surely catch a tenth of a millisecond in this many tries.
constexpr size_t kMostOccurrencesAsked = 64;

using SiteKey = std::pair<uint64_t, std::string_view>;

SiteKey KeyOfSite(const Evidence& evidence, const Occurrence& at) {
  const bool is_copy = at.op != kNone && evidence.trace.ops[at.op].kind == OpKind::kCopy;
  return {evidence.program.sites.KeyOf(CallToShow(evidence, at)),
          is_copy ? NounOf(evidence.trace.ops[at.op]) : ""};
}

bool IsOwn(const Trace& trace, const Occurrence& at) {
  if (!trace.segment.IsPart()) return true;
  const Call& call = trace.calls[at.call];
  return at.op == kNone ? trace.segment.Owns(call) : trace.segment.Owns(call, trace.ops[at.op]);
}

// Counts occurrences, which come in the order of their calls, by phase and by step.
class PhaseTally {
 public:
  void Add(OutlineCursor::Place place, bool is_own) {
    auto entry = std::ranges::find(phases_, place.phase, &FindingInPhase::phase);
    if (entry == phases_.end()) entry = phases_.insert(entry, {place.phase});
    const bool is_new_step =
        place.step != kNone && (place.step != last_.step || place.phase != last_.phase);
    entry->count += uint64_t{is_own};
    entry->steps_affected += uint64_t{is_own && is_new_step};
    last_ = place;
  }

  std::vector<FindingInPhase> InOrder() const {
    std::vector<FindingInPhase> phases = phases_;
    std::ranges::sort(phases, {}, &FindingInPhase::phase);
    return phases;
  }

 private:
  std::vector<FindingInPhase> phases_;
  OutlineCursor::Place last_;
};

struct SiteTally {
  SiteKey key;
  const Occurrence* worst = nullptr;
  const Occurrence* last = nullptr;
  uint64_t count = 0;
  uint64_t bytes = 0;
  uint64_t largest_bytes = 0;
  Nanos blocked = 0;
  PhaseTally phases;
  ChangesSeen changes;
  std::vector<const Occurrence*> first_few;
  std::array<uint64_t, kRulesEdition + 1> count_by_edition = {};

  // The first edition to find over two thirds of it. The gate lets a site grow by the rest.
  Edition FoundSince() const {
    uint64_t found = 0;
    for (Edition edition = kFirstEdition; edition < kRulesEdition; ++edition) {
      found += count_by_edition[edition];
      if (3 * found > 2 * count) return edition;
    }
    return kRulesEdition;
  }
};

// The most blocking first. A site in a segment's margin counts nothing, but is listed, since its
// fix may save time beyond the cut.
std::vector<SiteTally> TallySites(const Evidence& evidence, const Fault& fault,
                                  PhaseTally& phases) {
  const Occurrences occurrences = fault.occurrences;
  std::vector<Change> changes;
  if (fault.rule->check_changes != nullptr)
    changes = fault.rule->check_changes(evidence, occurrences);
  OutlineCursor cursor(evidence.program.outline);
  std::vector<SiteTally> sites;
  absl::flat_hash_map<SiteKey, size_t> position_of;
  size_t position = 0;
  for (const Occurrence& at : occurrences) {
    const SiteKey key = KeyOfSite(evidence, at);
    if (sites.empty() || sites[position].key != key) {
      position = position_of.try_emplace(key, sites.size()).first->second;
      if (position == sites.size()) sites.push_back({.key = key, .worst = &at});
    }
    SiteTally& site = sites[position];
    const bool is_own = IsOwn(evidence.trace, at);
    if (!changes.empty()) site.changes.Add(changes[&at - occurrences.data()]);
    if (site.first_few.size() < kMostOccurrencesAsked) site.first_few.push_back(&at);
    if (is_own) site.blocked += at.blocked;
    if (is_own && (at.blocked > site.worst->blocked || site.count == 0)) site.worst = &at;
    // One operation may hold up several others.
    if (site.last == nullptr || site.last->call != at.call || site.last->op != at.op) {
      site.count += uint64_t{is_own};
      site.count_by_edition[at.found_since] += uint64_t{is_own};
      const OutlineCursor::Place place = cursor.PlaceOf(evidence.trace.calls[at.call]);
      site.phases.Add(place, is_own);
      phases.Add(place, is_own);
      const uint64_t bytes = key.second.empty() || !is_own ? 0 : evidence.trace.ops[at.op].bytes;
      site.bytes += bytes;
      site.largest_bytes = std::max(site.largest_bytes, bytes);
    }
    site.last = &at;
  }
  std::ranges::stable_sort(sites, std::greater(), [](const SiteTally& site) {
    return std::pair(site.count > 0, site.blocked);
  });
  return sites;
}

Example ExampleOf(const Evidence& evidence, const Occurrence& worst) {
  if (worst.waiter == kNone) {
    return {.time = evidence.trace.calls[worst.call].time,
            .blocked_op = evidence.OpIssuedAfter(worst.call),
            .blocking_op = worst.blocker,
            .call = CallToShow(evidence, worst),
            .op = worst.op};
  }
  // Without a blocker, the operation was held up while it ran.
  const Interval ran = evidence.graph.nodes[worst.waiter].time;
  const bool waited = worst.blocker != kNone || worst.op == kNone;
  return {.time = waited ? Interval{ran.start - worst.blocked, ran.start} : ran,
          .blocked_op = evidence.graph.OpAt(worst.waiter),
          .blocking_op = worst.blocker,
          .call = CallToShow(evidence, worst),
          .op = worst.op};
}

void Describe(const Evidence& evidence, const Fault& fault, const Occurrence& worst,
              Finding& finding) {
  if (!evidence.trace.segment.IsPart()) {
    return fault.rule->describe(evidence, fault.occurrences, worst, finding);
  }
  std::vector<Occurrence> own;
  std::ranges::copy_if(fault.occurrences, std::back_inserter(own),
                       [&](const Occurrence& at) { return IsOwn(evidence.trace, at); });
  if (own.empty()) return;
  Finding of_two = finding;
  fault.rule->describe(evidence, own, worst, finding);
  if (finding.count > 1) return;
  of_two.count = 2;
  fault.rule->describe(evidence, own, worst, of_two);
  finding.title_of_two = of_two.title;
}

// A site's range is the finding's, in proportion.
Prediction PredictSiteSaving(const Forecaster& forecaster, const Fault& at_site,
                             const Prediction& whole) {
  if (!whole.estimate || whole.estimate->expected == 0) return whole;
  const Estimate& all = *whole.estimate;
  const Nanos saving =
      std::clamp<Nanos>(forecaster.ExpectedSaving({{at_site}}).value_or(0), 0, all.expected);
  const double share = static_cast<double>(saving) / static_cast<double>(all.expected);
  return {.estimate = Estimate{std::min<Nanos>(saving, std::llround(all.low * share)), saving,
                               std::max<Nanos>(saving, std::llround(all.high * share))}};
}

}  // namespace

Finding MakeFinding(const Evidence& evidence, const Fault& fault, const Forecaster& forecaster) {
  PhaseTally phases;
  const std::vector<SiteTally> sites = TallySites(evidence, fault, phases);
  const Occurrence& worst = *sites.front().worst;
  Finding finding = {.rule = std::string(fault.rule->name),
                     .blocks_host = worst.waiter == kNone,
                     .inferred = forecaster.TouchesInference({{fault}}),
                     .phases = phases.InOrder(),
                     .example = ExampleOf(evidence, worst),
                     .fix = std::string(fault.rule->fix),
                     .condition = std::string(fault.rule->condition),
                     .change = fault.rule->change};
  for (const SiteTally& site : sites) {
    finding.count += site.count;
    finding.blocked += site.blocked;
  }
  Describe(evidence, fault, worst, finding);

  const Scenario fixed = {.fixes = {fault}, .inferred = finding.inferred};
  finding.saving = forecaster.PredictSaving(fixed, forecaster.ExpectedSaving(fixed));
  if (const std::optional<ReplayedTimes> savings = forecaster.SavingsByPhase(fixed)) {
    for (FindingInPhase& share : finding.phases) {
      if (forecaster.PacingOf(share.phase) != Pacing::kFree) {
        share.saving = 0;
        share.latency_saving = savings->latencies[share.phase];
        continue;
      }
      share.saving = savings->phases[share.phase];
      const Phase& phase = evidence.program.outline.phases[share.phase];
      const bool is_in_most = 2 * share.steps_affected > evidence.program.OwnSteps(phase).size();
      if (is_in_most && savings->median_steps[share.phase] > 0)
        share.step_saving = savings->median_steps[share.phase];
    }
  }

  const bool is_rules_own = finding.fix == fault.rule->fix;
  const Fix general = {
      .text = finding.fix,
      .change = finding.change,
      .condition = finding.condition,
      .deep_would_check = fault.rule->checks_with_deep && worst.call != kNone &&
                          !evidence.trace.FactsOf(evidence.trace.calls[worst.call]).addresses};
  const auto fix_at = [&](const SiteTally& site) {
    if (!is_rules_own) return Fix(general);
    const Usage usage = UsageOf(evidence, *site.worst, site.first_few);
    return FitFix(general, fault.rule->remedy, usage, site.changes);
  };
  size_t frames = 0;
  for (const SiteTally& site : sites) {
    const bool is_whole = sites.size() == 1 || !finding.saving.estimate;
    Prediction saving = is_whole ? finding.saving : Prediction{.reason = kNotReplayed};
    const size_t most_frames =
        std::max(kFewestFramesOfASite, kMostFrames - std::min(frames, kMostFrames));
    CallSite where =
        evidence.program.sites.Describe(CallToShow(evidence, *site.worst), most_frames);
    frames += where.stack.size();
    finding.sites.push_back({.where = std::move(where),
                             .what = std::string(site.key.second),
                             .count = site.count,
                             .bytes = site.bytes,
                             .largest_bytes = site.largest_bytes,
                             .blocked = site.blocked,
                             .saving = std::move(saving),
                             .fix = fix_at(site),
                             .phases = site.phases.InOrder(),
                             .found_since = site.FoundSince(),
                             .worst_call = CallToShow(evidence, *site.worst)});
  }
  TakeFixFromSites(finding);
  return finding;
}

void TakeFixFromSites(Finding& finding) {
  const Fix& doubtful = MostDoubtfulFix(finding.sites);
  finding.fix = finding.sites.front().fix.text + finding.fix_note;
  finding.condition = doubtful.condition;
  finding.change = doubtful.change;
  finding.deep_would_check = doubtful.deep_would_check;
}

void PutLargestSavingFirst(std::vector<FindingSite>& sites) {
  std::ranges::stable_sort(sites, std::greater(), [](const FindingSite& site) {
    return site.saving.estimate ? site.saving.estimate->expected : 0;
  });
}

std::vector<Occurrence> OccurrencesUpTo(Change most, const Evidence& evidence, const Fault& fault,
                                        const Finding& finding) {
  absl::flat_hash_set<SiteKey> sites;
  for (const FindingSite& site : finding.sites) {
    if (site.fix.change <= most) sites.emplace(site.where.key, site.what);
  }
  std::vector<Occurrence> found;
  if (sites.empty()) return found;
  std::ranges::copy_if(fault.occurrences, std::back_inserter(found), [&](const Occurrence& at) {
    return sites.contains(KeyOfSite(evidence, at));
  });
  return found;
}

void PredictSiteSavings(const Evidence& evidence, const Fault& fault, const Forecaster& forecaster,
                        Finding& finding) {
  if (finding.sites.size() == 1 || !finding.saving.estimate) return;
  std::vector<Occurrence> at_site;
  for (FindingSite& site :
       std::span(finding.sites).first(std::min(finding.sites.size(), kMostSitesReplayed))) {
    at_site.clear();
    std::ranges::copy_if(fault.occurrences, std::back_inserter(at_site), [&](const Occurrence& at) {
      return KeyOfSite(evidence, at) == SiteKey(site.where.key, site.what);
    });
    site.saving = PredictSiteSaving(forecaster, {fault.rule, at_site}, finding.saving);
  }
  PutLargestSavingFirst(finding.sites);
}

}  // namespace traceanalyze
