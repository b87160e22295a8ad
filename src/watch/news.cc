#include "watch/news.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/text.h"
#include "base/units.h"
#include "report/narrative/phrases.h"
#include "watch/cost.h"

namespace traceanalyze {
namespace {

// The median step of a few seconds wanders by less.
constexpr double kNotableChange = 0.1;
constexpr size_t kLongestSite = 80;

bool TellsOf(const Summary* summary, const std::string& rule) {
  const FindingSummary* finding = summary == nullptr ? nullptr : summary->FindFinding(rule);
  return finding != nullptr && CostOf(*finding, *summary);
}

std::string Was(const std::string& earlier) { return " (was " + earlier + ")"; }

std::string StateOfRun(const Summary& now, const Summary* before) {
  std::string text = VerdictAdjective(now.kind);
  if (before != nullptr && before->kind != now.kind) text += Was(VerdictAdjective(before->kind));
  const PhaseSummary* loop = now.MainLoop();
  if (loop == nullptr) return text;
  text += ", " + FormatDuration(std::llround(loop->median_step)) + " a step";
  const PhaseSummary* earlier = before == nullptr ? nullptr : before->MainLoop();
  if (earlier != nullptr &&
      std::abs(loop->median_step - earlier->median_step) > kNotableChange * earlier->median_step) {
    text += Was(FormatDuration(std::llround(earlier->median_step)));
  }
  return text;
}

}  // namespace

std::string NewsOf(const Summary& now, const Summary* before) {
  std::vector<std::string> parts = {now.is_empty ? "no GPU work" : StateOfRun(now, before)};
  for (const HazardSummary& hazard : now.hazards) {
    const bool is_new = before == nullptr || before->FindHazard(hazard) == nullptr;
    parts.push_back(is_new ? "new race: " + hazard.rule + ", " + hazard.Describe()
                           : "still " + hazard.rule);
  }
  for (const FindingSummary& finding : now.findings) {
    const std::optional<Cost> cost = CostOf(finding, now);
    if (!cost) continue;
    const std::string text = finding.rule + " costs " + FormatPercent(cost->share) +
                             (cost->is_of_latency ? " of the latency" : "");
    const bool is_new = !TellsOf(before, finding.rule);
    parts.push_back(is_new && !finding.sites.empty()
                        ? "new: " + text + ", most in " +
                              Elide(finding.sites.front().Describe(), kLongestSite)
                        : text);
  }
  if (!now.is_complete) {
    parts.emplace_back("some records are missing");  // A finding may only seem to have gone.
  } else if (before != nullptr && !now.is_empty) {
    for (const FindingSummary& finding : before->findings) {
      if (CostOf(finding, *before) && !TellsOf(&now, finding.rule))
        parts.push_back("gone: " + finding.rule);
    }
  }
  return absl::StrJoin(parts, "; ");
}

}  // namespace traceanalyze
