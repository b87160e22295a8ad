#include "report/text/occupancy.h"

#include <absl/strings/str_format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "base/units.h"
#include "report/narrative/phrases.h"

namespace traceanalyze {
namespace {

constexpr size_t kTimelineColumns = 50;

// One bar for each few bins, as high as they were busy. Any work at all shows.
std::string Bars(const std::vector<Nanos>& busy, Nanos bin) {
  constexpr std::array<std::string_view, 9> kBars = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const size_t columns = std::min(kTimelineColumns, busy.size());
  std::string bars;
  for (size_t column = 0; column < columns; ++column) {
    const auto first = busy.begin() + column * busy.size() / columns;
    const auto last = busy.begin() + (column + 1) * busy.size() / columns;
    const Nanos sum = std::accumulate(first, last, Nanos{0});
    bars +=
        kBars[sum == 0 ? 0 : std::clamp(std::lround(8 * Share(sum, bin) / (last - first)), 1L, 8L)];
  }
  return bars;
}

std::string Cells(std::string_view name, const std::array<std::string, 4>& cells) {
  return "  " + PadRight(name, 12) + PadLeft(cells[0], 5) + PadLeft(" " + cells[1], 9) +
         PadLeft(cells[2], 10) + PadLeft(cells[3], 10) + "  ";
}

// A device's series during the median step if there is one, where overlap can still be seen.
BusySeries ShownSeries(const Report& report, const DeviceOccupancy& device) {
  const std::optional<Occupancy>& median_step = report.diagnosis.focus.median_step;
  if (!median_step) return device.series;
  const std::vector<DeviceOccupancy>& devices = median_step->devices;
  const auto found = std::ranges::find(devices, device.device, &DeviceOccupancy::device);
  return found == devices.end() ? BusySeries() : found->series;
}

void WriteDeviceOccupancy(const Report& report, const DeviceOccupancy& device, Page& page) {
  const Focus& focus = report.diagnosis.focus;
  const auto share = [&](Nanos busy) { return BusyPercent(busy, focus.occupancy); };
  const auto copy_cells = [&](Direction direction, Nanos busy) {
    const Volume& copies = device.work.Copies(direction);
    if (copies.count == 0) return Cells(DirectionName(direction), {share(0), "0"});
    return Cells(DirectionName(direction),
                 {share(busy), FormatNumber(copies.count), FormatBytes(copies.bytes),
                  FormatRate(copies.BytesPerSecond())});
  };
  const BusySeries series = ShownSeries(report, device);
  const Interval window = focus.occupancy.window;
  const std::string shown =
      focus.median_step ? "the median step, " + FormatDuration(focus.median_step->duration)
                        : "from " + FormatMoment(window.start) + " to " + FormatMoment(window.end);

  if (focus.occupancy.devices.size() > 1) {
    page.Gap();
    page.Line({{"  " + DeviceName(report.trace, device.device), Ink::kBold}});
  }
  page.Line({{Cells("", {"busy", "count", "bytes", "rate"}) + shown, Ink::kFaint}});
  page.Line({{copy_cells(Direction::kUpload, device.busy.upload)},
             {Bars(series.upload, series.bin), Ink::kBlue}});
  page.Line({{copy_cells(Direction::kDownload, device.busy.download)},
             {Bars(series.download, series.bin), Ink::kMagenta}});
  const uint64_t collectives = device.work.communication.count;
  page.Line({{Cells("kernels", {share(device.busy.compute),
                                FormatNumber(device.work.kernels.count - collectives)})},
             {Bars(series.compute, series.bin), Ink::kCyan}});
  if (collectives > 0) {
    std::vector<Nanos> alone = series.kernel;
    std::ranges::transform(alone, series.compute, alone.begin(), std::minus());
    page.Line({{Cells("collectives", {share(device.busy.kernel - device.busy.compute),
                                      FormatNumber(collectives)})},
               {Bars(alone, series.bin), Ink::kGreen}});
  }
  if (device.busy.link() == 0) return;
  page.Line({{absl::StrFormat(
      "  Kernels hide %s of the copy time, leaving %s. Both directions overlap for %s.",
      FormatPercent(Share(device.busy.hidden, device.busy.link())),
      FormatDuration(device.busy.exposed()), share(device.busy.two_way))}});
}

}  // namespace

void WriteOccupancy(const Report& report, size_t most_devices, Page& page) {
  const std::vector<DeviceOccupancy>& devices = report.diagnosis.focus.occupancy.devices;
  const size_t shown = std::min(most_devices, devices.size());
  for (size_t i = 0; i < shown; ++i) WriteDeviceOccupancy(report, devices[i], page);
  if (shown == devices.size()) return;
  page.Gap();
  page.Line({{"  and " + FormatCount(devices.size() - shown, "more GPU"), Ink::kFaint}});
}

}  // namespace traceanalyze
