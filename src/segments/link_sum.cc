#include "segments/link_sum.h"

#include <algorithm>

namespace traceanalyze {
namespace {

std::pair<std::string, int64_t> KeyOfLink(const Device& device) {
  return {device.uuid, device.uuid.empty() ? device.id : 0};
}

// What its uploads and downloads would take at the link's rate.
Nanos TimeOfBytes(const Occupancy& occupancy, DeviceIndex device, const LinkRates& rates) {
  const auto used = std::ranges::find(occupancy.devices, device, &DeviceOccupancy::device);
  if (used == occupancy.devices.end()) return 0;
  Nanos time = 0;
  for (const Direction direction : {Direction::kUpload, Direction::kDownload}) {
    time +=
        BytesTime(rates, Op{.bytes = used->work.Copies(direction).bytes, .direction = direction});
  }
  return time;
}

}  // namespace

void LinkSum::Add(const SegmentSummary& segment) {
  // No likely error in the rate would move a saving by a hundredth of the segment's time.
  constexpr double kNegligibleShare = 0.01;
  for (DeviceIndex device = 0; device < segment.trace.devices.size(); ++device) {
    const ReferenceLink& found = segment.diagnosis.links[device];
    const Evidence evidence = found.source != RateSource::kTrace ? Evidence::kNominal
                              : found.two_way_measured           ? Evidence::kTwoWay
                                                                 : Evidence::kOneWay;
    const Nanos time = TimeOfBytes(segment.diagnosis.occupancy, device, found.rates);
    Link& link = links_[KeyOfLink(segment.trace.devices[device])];
    link.by_evidence[evidence].Offer(found, time);
    if (Share(time, segment.window.duration()) > kNegligibleShare)
      link.weakest_in_use = std::min(link.weakest_in_use, evidence);
  }
}

ReferenceLink LinkSum::Of(const Device& device) const {
  const auto link = links_.find(KeyOfLink(device));
  if (link == links_.end()) return {};
  return link->second.by_evidence.rbegin()->second.value.value_or(ReferenceLink());
}

bool LinkSum::IsWorthLending() const {
  return std::ranges::any_of(links_, [](const auto& entry) {
    return entry.second.weakest_in_use < entry.second.by_evidence.rbegin()->first;
  });
}

void LinkSum::LendTo(Trace& segment) const {
  for (Device& device : segment.devices) {
    const ReferenceLink link = Of(device);
    if (link.source == RateSource::kTrace)
      device.link_elsewhere = {link.rates, link.two_way_measured};
  }
}

}  // namespace traceanalyze
