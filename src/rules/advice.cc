#include "rules/advice.h"

#include <utility>

namespace traceanalyze {

Fix FitFix(Fix general, Remedy remedy, const Usage& usage, ChangesSeen seen) {
  Fix fix = std::move(general);
  fix.change = seen.OfSite().value_or(fix.change);
  if (const std::optional<IdiomaticFix> found = FindIdiomaticFix(usage, remedy)) {
    const Advice& advice = found->advice;
    fix.idiom = found->idiom;
    fix.text = advice.text;
    fix.before = advice.before;
    fix.after = advice.after;
    fix.removes_work = advice.removes_work;
    if (advice.change) {
      fix.change = *advice.change;
      fix.condition = advice.condition;
      fix.deep_would_check = false;
    }
  }
  fix.deep_would_check &= fix.change == Change::kUnchecked;
  // Only a download's buffer is watched, so only its wait can be shown to be needless.
  if (remedy == Remedy::kWaitLater || remedy == Remedy::kCopyAsynchronously)
    fix.deep_would_check &= usage.traits.Has(Trait::kDownload);
  return fix;
}

const Fix& MostDoubtfulFix(std::span<const FindingSite> sites) {
  Nanos all = 0;
  for (const FindingSite& site : sites) all += site.blocked;
  const Fix* most = &sites.front().fix;
  Nanos rest = all;
  for (const FindingSite& site : sites) {
    if (site.fix.change > most->change) most = &site.fix;
    rest -= site.blocked;
    if (rest < all / 10) break;  // That is within any prediction's error.
  }
  return *most;
}

}  // namespace traceanalyze
