#include "compare/credit.h"

#include <algorithm>

namespace traceanalyze {
namespace {

// The one nearer to zero, or zero if they disagree in sign.
double CommonPart(double one, double other) {
  return std::clamp(one, std::min(other, 0.0), std::max(other, 0.0));
}

// How much of some work the time depends on. Where a finding keeps the kernels and the host from
// overlapping, the path names the finding in place of either.
double ShareOnPath(const PhaseCost& cost, double path, double work) {
  return work > 0 ? std::min(1.0, (path + cost.other_causes) / work) : 0;
}

double KernelSaving(const PhaseCost& before, const PhaseCost& after) {
  // A fix that lets kernels overlap lowers their busy time, and may raise each one's duration.
  // Kernels that have changed move both the same way.
  return CommonPart(before.kernel_busy - after.kernel_busy,
                    before.work->kernels - after.work->kernels) *
         std::max(ShareOnPath(before, before.kernel_path, before.kernel_busy),
                  ShareOnPath(after, after.kernel_path, after.kernel_busy));
}

double HostSaving(const PhaseCost& before, const PhaseCost& after) {
  const double share_before = ShareOnPath(before, before.host_path, before.work->host);
  const double share_after = ShareOnPath(after, after.host_path, after.work->host);
  // A host that a fix lets run ahead then waits longer for its loader, which costs nothing. So only
  // a change that the path shows too is one.
  return CommonPart((before.work->host - after.work->host) * std::max(share_before, share_after),
                    share_before * before.work->host - share_after * after.work->host);
}

}  // namespace

Credit SplitSaving(const PhaseCost& before, const PhaseCost& after) {
  const bool knows_work = before.work && after.work;
  Credit credit;
  if (knows_work)
    credit = {.kernels = KernelSaving(before, after), .host = HostSaving(before, after)};
  const double left = before.time - after.time - credit.kernels - credit.host;
  credit.fix = std::clamp(left, 0.0, std::max(0.0, before.fixed_causes - after.fixed_causes));
  credit.other = left - credit.fix;
  if (knows_work) return credit;

  // The fix itself may have moved these figures, so they explain only what it cannot.
  credit.kernels = CommonPart(credit.other, before.kernel_busy - after.kernel_busy);
  credit.host = CommonPart(credit.other - credit.kernels, before.host_path - after.host_path);
  credit.other -= credit.kernels + credit.host;
  return credit;
}

}  // namespace traceanalyze
