#include "analysis/replay/link.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "analysis/graph/resources.h"
#include "base/intervals.h"
#include "base/statistics.h"
#include "calibration/gpu_links.h"

namespace traceanalyze {
namespace {

constexpr double kAssumedRate = 25e9;
constexpr double kAssumedTwoWayShare = 0.8;
constexpr Nanos kAssumedCopyCost = 2 * kMicrosecond;

size_t SideOf(const Op& op) { return op.direction == Direction::kUpload ? 0 : 1; }

// What a trace shows of one direction of one link.
struct LinkSamples {
  std::vector<double> lone_rates;
  std::vector<double> lone_rates_in_scope;
  std::vector<Nanos> tiny_durations;
  std::vector<std::pair<OpIndex, Nanos>> two_way;  // Copies that mostly shared the link.
};

std::vector<std::array<LinkSamples, 2>> CollectSamples(const Trace& trace, const Scope& scope) {
  constexpr size_t kEnoughTinyCopies = 1000;
  std::vector<std::array<LinkSamples, 2>> samples(trace.devices.size());
  for (const Op& op : trace.ops) {
    if (!op.CrossesLink() || op.IsMigration() || op.bytes > 4 * kKiB) continue;
    auto& durations = samples[trace.DeviceOf(op)][SideOf(op)].tiny_durations;
    if (durations.size() < kEnoughTinyCopies) durations.push_back(op.time.duration());
  }
  ForEachTwoWayTime(trace, [&](OpIndex index, Nanos shared) {
    const Op& op = trace.ops[index];
    const Nanos duration = op.time.duration();
    if (op.HostMemory() != MemoryKind::kPinned || op.bytes < kMiB || duration == 0) return;
    LinkSamples& side = samples[trace.DeviceOf(op)][SideOf(op)];
    if (20 * shared <= duration) {
      side.lone_rates.push_back(static_cast<double>(op.bytes) * kSecond / duration);
      if (scope.has_op[index]) side.lone_rates_in_scope.push_back(side.lone_rates.back());
    } else if (2 * shared >= duration && scope.has_op[index]) {
      side.two_way.emplace_back(index, shared);
    }
  });
  return samples;
}

// The median of the copies that are not slow. A source without shapes may hide narrow 2D copies.
std::optional<double> LoneRate(LinkSamples& samples) {
  if (samples.lone_rates.empty()) return std::nullopt;
  // The fastest few records may be wrong, so they set no standard.
  const double fast = Quantile(samples.lone_rates, samples.lone_rates.size() < 4 ? 1.0 : 0.75);
  const double floor = kSlowCopyShare * fast;
  const auto is_slow = [&](double rate) { return rate < floor; };
  std::erase_if(samples.lone_rates, is_slow);
  std::erase_if(samples.lone_rates_in_scope, is_slow);
  const bool scope_has_enough = samples.lone_rates_in_scope.size() >= 3;
  return Quantile(scope_has_enough ? samples.lone_rates_in_scope : samples.lone_rates, 0.5);
}

// Solves bytes = rate * (time alone + share * time shared) for the share.
std::optional<double> TwoWayShare(const Trace& trace, const LinkSamples& samples, double rate) {
  if (samples.two_way.size() < 2) return std::nullopt;
  double progress = 0;
  double shared_time = 0;
  for (const auto& [index, shared] : samples.two_way) {
    const Op& op = trace.ops[index];
    progress += static_cast<double>(op.bytes) * kSecond / rate - (op.time.duration() - shared);
    shared_time += shared;
  }
  return std::clamp(progress / shared_time, 0.3, 1.0);
}

// What is known of a link without looking at any copy.
ReferenceLink NominalLink(const Device& device) {
  if (const std::optional<MeasuredLink>& link = device.link_elsewhere)
    return {link->rates, RateSource::kTrace, link->two_way_measured};
  if (device.calibration) return {*device.calibration, RateSource::kCalibration, true};
  ReferenceLink link = {.rates = {.bytes_per_second = {kAssumedRate, kAssumedRate},
                                  .two_way_share = {kAssumedTwoWayShare, kAssumedTwoWayShare},
                                  .copy_cost = {kAssumedCopyCost, kAssumedCopyCost}}};
  if (device.pcie_generation > 0 && device.pcie_generation <= 7 && device.pcie_lanes > 0) {
    const double rate = PcieBytesPerSecond(device.pcie_generation, device.pcie_lanes);
    link.rates.bytes_per_second = {rate, rate};
    link.source = RateSource::kLinkWidth;
  } else if (const std::optional<double> rate = BytesPerSecondOfModel(device.name)) {
    link.rates.bytes_per_second = {*rate, *rate};
    link.source = RateSource::kGpuModel;
  }
  return link;
}

ReferenceLink MeasureLink(const Trace& trace, const Device& device,
                          std::array<LinkSamples, 2>& samples) {
  ReferenceLink link = NominalLink(device);
  std::array<std::optional<double>, 2> rates;
  for (size_t side = 0; side < 2; ++side) {
    if (!samples[side].tiny_durations.empty()) {
      link.rates.copy_cost[side] = Quantile(samples[side].tiny_durations, 0.5);
    }
    rates[side] = LoneRate(samples[side]);
    // If every copy is slow, as over a degraded link, the trace is no reference for itself.
    const double floor = ImplausibleShare(link.source) * link.rates.bytes_per_second[side];
    if (rates[side] < floor) rates[side].reset();
  }
  if (!rates[0] && !rates[1]) return link;

  link.source = RateSource::kTrace;
  for (size_t side = 0; side < 2; ++side) {
    const double rate = rates[side] ? *rates[side] : *rates[1 - side];
    link.rates.bytes_per_second[side] = rate;
    if (const std::optional<double> share = TwoWayShare(trace, samples[side], rate)) {
      link.rates.two_way_share[side] = *share;
      link.two_way_measured = true;
    }
  }
  return link;
}

LinkRates Scaled(LinkRates rates, double rate_factor, double share_shift) {
  for (double& rate : rates.bytes_per_second) rate *= rate_factor;
  for (double& share : rates.two_way_share) share = std::clamp(share + share_shift, 0.25, 1.0);
  return rates;
}

// By how many times the true rate may differ, either way.
double RateUncertainty(RateSource source) {
  constexpr std::array kFactors = {1.15, 1.25, 1.4, 2.0, 2.2};
  return kFactors[static_cast<size_t>(source)];
}

double ShareUncertainty(const ReferenceLink& link) { return link.two_way_measured ? 0.1 : 0.2; }

}  // namespace

// A slot that is two generations older than its GPU gives a quarter of the rate. The slowest slot
// in common use, PCIe 3 with four lanes, gives an eighth of the assumed one.
double ImplausibleShare(RateSource source) {
  if (source == RateSource::kGpuModel) return kSlowCopyShare / 2;
  return source == RateSource::kAssumed ? kSlowCopyShare / 4 : kSlowCopyShare;
}

void ForEachTwoWayTime(const Trace& trace, absl::FunctionRef<void(OpIndex, Nanos)> visit) {
  std::vector<std::array<IntervalSet, 2>> busy(trace.devices.size());
  std::vector<OpIndex> copies;
  for (OpIndex index = 0; index < trace.ops.size(); ++index) {
    const Op& op = trace.ops[index];
    if (!SaturatesLink(op)) continue;
    busy[trace.DeviceOf(op)][SideOf(op)].Append(op.time);
    copies.push_back(index);
  }
  // Copies come by start time, so a span that ends before one of them meets none of the rest.
  std::vector<std::array<size_t, 2>> spans_passed(trace.devices.size());
  for (const OpIndex index : copies) {
    const Op& op = trace.ops[index];
    const std::span<const Interval> spans = busy[trace.DeviceOf(op)][1 - SideOf(op)].spans();
    size_t& passed = spans_passed[trace.DeviceOf(op)][SideOf(op)];
    while (passed < spans.size() && spans[passed].end <= op.time.start) ++passed;
    Nanos shared = 0;
    for (size_t span = passed; span < spans.size() && spans[span].start < op.time.end; ++span) {
      shared += spans[span].OverlapWith(op.time);
    }
    visit(index, shared);
  }
}

std::vector<ReferenceLink> FindReferenceLinks(const Trace& trace, const Scope& scope) {
  std::vector<std::array<LinkSamples, 2>> samples = CollectSamples(trace, scope);
  std::vector<ReferenceLink> links;
  links.reserve(trace.devices.size());
  for (DeviceIndex device = 0; device < trace.devices.size(); ++device) {
    links.push_back(MeasureLink(trace, trace.devices[device], samples[device]));
  }
  return links;
}

Nanos BytesTime(const LinkRates& rates, const Op& op) {
  constexpr double kLongest = 1e15;  // Keeps sums of absurd copies from overflowing.
  const double seconds = static_cast<double>(op.bytes) / rates.bytes_per_second[SideOf(op)];
  return std::llround(std::min(seconds * kSecond, kLongest));
}

Nanos PinnedTime(const LinkRates& rates, const Op& op) {
  return rates.copy_cost[SideOf(op)] + BytesTime(rates, op);
}

LinkRates Pessimistic(const ReferenceLink& link) {
  return Scaled(link.rates, 1 / RateUncertainty(link.source), -ShareUncertainty(link));
}

LinkRates Optimistic(const ReferenceLink& link) {
  return Scaled(link.rates, RateUncertainty(link.source), ShareUncertainty(link));
}

}  // namespace traceanalyze
