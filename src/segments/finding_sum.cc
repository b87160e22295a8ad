#include "segments/finding_sum.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/units.h"
#include "rules/finding.h"

namespace traceanalyze {
namespace {

// One that only a margin has is the last resort.
Nanos WeightOfWords(const auto& finding_or_site) {
  return finding_or_site.count > 0 ? finding_or_site.blocked : -1;
}

void AddShares(std::vector<FindingInPhase>& sums, const std::vector<FindingInPhase>& more) {
  AddByKey(sums, more, &FindingInPhase::phase,
           [](FindingInPhase& sum, const FindingInPhase& share) {
             sum.count += share.count;
             sum.steps_affected += share.steps_affected;
             Add(sum.saving, share.saving);
           });
}

std::vector<FindingInPhase> CountedShares(std::vector<FindingInPhase> shares,
                                          std::span<const PhaseDiagnosis> phases) {
  std::erase_if(shares, [](const FindingInPhase& share) { return share.count == 0; });
  std::ranges::sort(shares, {}, &FindingInPhase::phase);
  for (FindingInPhase& share : shares) {
    const std::optional<StepSummary>& steps = phases[share.phase].steps;
    share.steps_affected = std::min(share.steps_affected, steps ? steps->count : 0);
  }
  return shares;
}

// A title's first number is its count.
std::string Recounted(const Finding& words, const Finding& total) {
  const bool needs_plural = words.count == 1 && total.count > 1;
  std::string title = needs_plural ? words.title_of_two : words.title;
  if (const std::string left = FormatNumber(words.count_once_fixed); total.count_once_fixed > 0) {
    title.replace(title.size() - left.size(), left.size(), FormatNumber(total.count_once_fixed));
  }
  const std::string count = FormatNumber(needs_plural ? 2 : words.count);
  const size_t position = title.find_first_of("0123456789");
  const bool has_count =
      position != std::string::npos && title.substr(position).starts_with(count + " ");
  return has_count ? title.replace(position, count.size(), FormatNumber(total.count)) : title;
}

}  // namespace

void FindingSum::Add(size_t segment, const Finding& finding) {
  words_.Offer(finding, WeightOfWords(finding));
  segment_of_example_.Offer(segment, WeightOfWords(finding));
  figures_.count += finding.count;
  figures_.count_once_fixed += finding.count_once_fixed;
  figures_.critical_path += finding.critical_path;
  figures_.blocked += finding.blocked;
  figures_.inferred |= finding.inferred;
  traceanalyze::Add(figures_.saving, finding.saving);
  traceanalyze::Add(figures_.joint_saving, finding.joint_saving);
  traceanalyze::Add(figures_.blocked_parts, finding.blocked_parts);
  AddShares(figures_.phases, finding.phases);
  for (const std::string& rule : finding.needs) {
    if (std::ranges::count(figures_.needs, rule) == 0) figures_.needs.push_back(rule);
  }
  for (const FindingInPhase& share : finding.phases) {
    StepSavings& savings = step_savings_[share.phase];
    savings.length.Add(static_cast<double>(share.step_saving.value_or(0)), share.steps_affected);
    if (share.latency_saving)
      savings.latency.Add(static_cast<double>(*share.latency_saving), share.count);
  }

  for (const FindingSite& site : finding.sites) {
    SiteSum& sum =
        sites_.try_emplace(IdentityOf(site.where) + site.what, SiteSum{.number = sites_.size()})
            .first->second;
    sum.words.Offer(site, WeightOfWords(site));
    sum.figures.count += site.count;
    sum.figures.bytes += site.bytes;
    sum.figures.largest_bytes = std::max(sum.figures.largest_bytes, site.largest_bytes);
    sum.figures.blocked += site.blocked;
    if (site.count > 0 || site.saving.estimate) traceanalyze::Add(sum.figures.saving, site.saving);
    AddShares(sum.figures.phases, site.phases);
  }
}

// The most blocking first.
std::vector<FindingSite> FindingSum::TotalSites(std::span<const PhaseDiagnosis> phases) const {
  std::vector<FindingSite> sites(sites_.size());
  for (const auto& [identity, sum] : sites_) {
    FindingSite& site = sites[sum.number] = sum.figures;
    const FindingSite words = sum.words.value.value_or(FindingSite());
    site.where = words.where;
    site.where.key = std::hash<std::string>()(IdentityOf(site.where));
    site.what = words.what;
    site.fix = words.fix;
    site.found_since = words.found_since;
    site.phases = CountedShares(site.phases, phases);
  }
  std::erase_if(sites, [](const FindingSite& site) { return site.count == 0; });
  std::ranges::stable_sort(sites, std::greater(), &FindingSite::blocked);
  return sites;
}

std::optional<Finding> FindingSum::Total(std::span<const PhaseDiagnosis> phases) const {
  if (figures_.count == 0 || !words_.value) return std::nullopt;
  const Finding& words = *words_.value;
  Finding total = figures_;
  total.rule = words.rule;
  total.title = Recounted(words, total);
  total.blocks_host = words.blocks_host;
  total.example = words.example;
  total.fix_note = words.fix_note;

  total.phases = CountedShares(total.phases, phases);
  for (FindingInPhase& share : total.phases) {
    const StepSavings& savings = step_savings_.at(share.phase);
    const std::optional<StepSummary>& steps = phases[share.phase].steps;
    share.step_saving = share.latency_saving = std::nullopt;
    if (phases[share.phase].pacing != Pacing::kFree) {
      if (savings.latency.count() > 0)
        share.latency_saving = std::llround(savings.latency.Median());
    } else if (steps && 2 * share.steps_affected > steps->count && savings.length.Median() > 0) {
      share.step_saving = std::llround(savings.length.Median());
    }
  }

  total.sites = TotalSites(phases);
  if (total.sites.size() == 1) total.sites.front().saving = total.saving;
  TakeFixFromSites(total);
  PutLargestSavingFirst(total.sites);
  return total;
}

}  // namespace traceanalyze
