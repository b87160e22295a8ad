#include "segments/occupancy_sum.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <tuple>
#include <utility>

#include "segments/sums.h"

namespace traceanalyze {
namespace {

constexpr std::array kSeriesLanes = {&BusySeries::upload, &BusySeries::download,
                                     &BusySeries::kernel, &BusySeries::compute};

// With 8 to 16 of these to each of a report's bins, few straddle two.
constexpr Nanos kMostFineBins = 16 * BusySeries::kMostBins;

// Deals out the busy time of `from`, which covers `time` on the other's axis, and loses none.
void SpreadSeries(const BusySeries& from, Interval time, BusySeries& into) {
  if (time.duration() <= 0) return;
  for (const auto lane : kSeriesLanes) {
    std::vector<Nanos>& bins = into.*lane;
    bins.resize(std::max<size_t>(bins.size(), (time.end - 1) / into.bin + 1));
    Nanos now = time.start;
    for (Nanos busy : from.*lane) {
      for (const Nanos end = std::min(now + from.bin, time.end); now < end;) {
        const Nanos next = std::min(end, (now / into.bin + 1) * into.bin);
        const Nanos share = std::llround(static_cast<double>(busy) * Share(next - now, end - now));
        bins[std::exchange(now, next) / into.bin] += share;
        busy -= share;
      }
    }
  }
}

BusySeries Rebinned(const BusySeries& series, Nanos length, Nanos bin) {
  BusySeries rebinned = {.bin = bin};
  SpreadSeries(series, {0, length}, rebinned);
  return rebinned;
}

void AddSeries(BusySeries& sum, const BusySeries& more, Interval time) {
  Nanos bin = std::max<Nanos>(1, sum.bin != 0 ? sum.bin : more.bin);
  while (time.end / bin >= kMostFineBins) bin *= 2;
  if (bin != sum.bin) sum = Rebinned(sum, sum.bin * std::ssize(sum.upload), bin);
  SpreadSeries(more, time, sum);
}

void AddDevice(DeviceOccupancy& sum, const DeviceOccupancy& more) {
  sum.work.Add(more.work);
  sum.busy.Add(more.busy);
  sum.most_copies_at_once = std::max(sum.most_copies_at_once, more.most_copies_at_once);
  sum.copies_on_compute_channels += more.copies_on_compute_channels;
  AddByKey(sum.streams, more.streams, &StreamOccupancy::stream,
           [](StreamOccupancy& total, const StreamOccupancy& stream) {
             total.work.Add(stream.work);
             total.busy += stream.busy;
           });
  const auto class_of = [](const SizeClass& size) {
    return std::tuple(size.direction, size.memory, size.up_to_bytes);
  };
  AddByKey(sum.sizes, more.sizes, class_of,
           [](SizeClass& total, const SizeClass& size) { total.volume.Add(size.volume); });
  std::ranges::sort(sum.sizes, {}, class_of);
}

}  // namespace

void OccupancySum::Add(const Occupancy& later) {
  if (total_.window.duration() == 0) total_.window = later.window;
  if (later.window.duration() > 0) total_.window.end = later.window.end;
  total_.duration += later.duration;
  total_.work.Add(later.work);
  total_.busy.Add(later.busy);
  const Nanos start = total_.window.start;
  for (const DeviceOccupancy& device : later.devices) {
    auto sum =
        std::ranges::lower_bound(total_.devices, device.device, {}, &DeviceOccupancy::device);
    if (sum == total_.devices.end() || sum->device != device.device)
      sum = total_.devices.insert(sum, {.device = device.device});
    AddDevice(*sum, device);
    if (later.window.duration() > 0)
      AddSeries(sum->series, device.series, {later.window.start - start, later.window.end - start});
  }
}

Occupancy OccupancySum::Total(const Trace& trace) const {
  Occupancy total = total_;
  for (DeviceOccupancy& device : total.devices) {
    std::ranges::sort(device.streams, {}, [&](const StreamOccupancy& used) {
      const Stream& stream = trace.streams[used.stream];
      const Context& context = trace.contexts[stream.context];
      return std::tuple(stream.id, context.process, context.id);
    });
    std::set<int64_t> ids;
    for (const StreamOccupancy& used : device.streams) ids.insert(trace.streams[used.stream].id);
    total.stream_ids += device.stream_ids = ids.size();
    device.series =
        Rebinned(device.series, total.window.duration(), BusySeries::BinFor(total.window));
  }
  return total;
}

}  // namespace traceanalyze
