#include "analysis/two_way.h"

#include <algorithm>
#include <array>
#include <map>

namespace traceanalyze {
namespace {

// Overlapping less than this share of the time could save nothing that anyone would notice.
constexpr double kNegligible = 0.01;

// Whether the thread was in a call that waits when `moment` came.
bool WasWaitingAt(const Trace& trace, CallIndex next, Nanos moment) {
  constexpr CallIndex kFurthestBack = 64;
  for (CallIndex index = next; index-- > next - std::min(next, kFurthestBack);) {
    const Call& call = trace.calls[index];
    if (call.thread != trace.calls[next].thread) continue;
    if (call.time.start <= moment) return call.time.end >= moment && call.kind != CallKind::kLaunch;
  }
  return false;
}

TwoWayReason WhyApart(const Trace& trace, const Op& earlier, const Op& later) {
  const bool has_calls = earlier.call != kNone && later.call != kNone;
  if (earlier.IsMigration() || later.IsMigration()) return TwoWayReason::kManaged;
  if (earlier.IsPageable() || later.IsPageable()) return TwoWayReason::kPageable;
  if (earlier.stream == later.stream) return TwoWayReason::kSameStream;
  if (!has_calls) return TwoWayReason::kHeldBack;
  if (trace.calls[later.call].time.start < earlier.time.end) return TwoWayReason::kHeldBack;
  return WasWaitingAt(trace, later.call, earlier.time.end) ? TwoWayReason::kHostWaited
                                                           : TwoWayReason::kIssuedLater;
}

// The reason that keeps most time apart, between each copy and the last in the other direction.
TwoWayReason CommonestReason(const Trace& trace, std::span<const OpIndex> ops,
                             const DeviceOccupancy& device) {
  constexpr size_t kEnoughPairs = 10'000;
  // By the later copy's direction.
  std::array<std::map<TwoWayReason, Nanos>, 2> apart;
  std::array<const Op*, 2> latest = {};
  size_t pairs = 0;
  for (const OpIndex index : ops) {
    const Op& op = trace.ops[index];
    if (!op.CrossesLink() || trace.DeviceOf(op) != device.device) continue;
    // A few bytes among large copies are not what keeps those apart.
    const Volume& all = device.work.Copies(op.direction);
    if (op.bytes < all.bytes / std::max<uint64_t>(all.count, 1) / 16) continue;
    const auto side = static_cast<size_t>(Direction{op.direction});
    latest[side] = &op;
    const Op* other = latest[1 - side];
    if (other == nullptr || other->time.end > op.time.start) continue;
    apart[side][WhyApart(trace, *other, op)] +=
        std::min(op.time.duration(), other->time.duration());
    if (++pairs == kEnoughPairs) break;
  }
  // A download mostly follows an upload because it needs its results. An upload has no such excuse.
  const std::map<TwoWayReason, Nanos>& reasons = apart[0].empty() ? apart[1] : apart[0];
  if (reasons.empty()) return TwoWayReason::kIssuedLater;
  return std::ranges::max_element(reasons, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

}  // namespace

TwoWayUse ExplainTwoWayUse(const Trace& trace, std::span<const OpIndex> ops,
                           const Occupancy& occupancy, const std::vector<bool>& one_engine) {
  return ExplainTwoWayUse(occupancy, [&](const DeviceOccupancy& device) {
    return one_engine[device.device] ? TwoWayReason::kOneEngine
                                     : CommonestReason(trace, ops, device);
  });
}

TwoWayUse ExplainTwoWayUse(const Occupancy& occupancy,
                           absl::FunctionRef<TwoWayReason(const DeviceOccupancy&)> why_apart) {
  if (occupancy.devices.empty()) return {};
  const DeviceOccupancy& device = *std::ranges::max_element(
      occupancy.devices, {}, [](const DeviceOccupancy& any) { return any.busy.link(); });
  const bool uploads = device.work.Copies(Direction::kUpload).count > 0;
  const bool downloads = device.work.Copies(Direction::kDownload).count > 0;
  if (!uploads && !downloads) return {};
  if (!uploads || !downloads)
    return {uploads ? TwoWayReason::kOnlyUploads : TwoWayReason::kOnlyDownloads};

  const BusyTimes& busy = device.busy;
  const Nanos lighter = std::min(busy.upload, busy.download);
  const double share = Share(busy.two_way, lighter);
  if (share >= 0.5) return {TwoWayReason::kUsed, share};
  if (Share(busy.link(), occupancy.duration) < kNegligible)
    return {TwoWayReason::kLittleCopying, share};
  if (Share(lighter, busy.link()) < kNegligible) {
    return {
        lighter == busy.upload ? TwoWayReason::kLittleUploaded : TwoWayReason::kLittleDownloaded,
        share};
  }
  return {why_apart(device), share};
}

}  // namespace traceanalyze
