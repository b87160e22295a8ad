#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"
#include "report/keys.h"
#include "report/narrative.h"
#include "report/phrases.h"

namespace traceanalyze {
namespace {

std::string PartName(const std::string& key) {
  static const std::map<std::string, std::string> kNames = {
      {"call", "CUDA calls"}, {"device_copy", "device copies"},
      {"host", "host code"},  {"kernel", "kernels"},
      {"link", "link time"},  {"recording", "recording overhead"}};
  const auto name = kNames.find(key);
  return name == kNames.end() ? key : name->second;
}

// "kernels 80%, host code 15%, unexplained 2%": every part of a hundredth or more.
std::string PathPhrase(const PathBreakdown& path, size_t most_parts) {
  std::vector<TimePart> parts = path.causes;
  parts.insert(parts.end(), path.parts.begin(), path.parts.end());
  std::ranges::stable_sort(parts, std::greater(), &TimePart::duration);
  Nanos whole = 0;
  for (const TimePart& part : parts) whole += part.duration;
  std::vector<std::string> phrases;
  for (const TimePart& part : parts) {
    const double share = Share(part.duration, whole);
    if (share < 0.01 || (phrases.size() >= most_parts && part.key != "unexplained")) continue;
    phrases.push_back(PartName(part.key) + " " + FormatPercent(share));
  }
  return absl::StrJoin(phrases, ", ");
}

std::string StepsPhrase(const StepSummary& steps) {
  std::string text =
      absl::StrFormat("%s, %s: median %s, p99 %s.", FormatCount(steps.count, "steady step"),
                      steps.name.empty() ? "found by repetition" : "\"" + steps.name + "\"",
                      FormatDuration(steps.median), FormatDuration(steps.p99));
  // Anything closer to the median is ordinary jitter.
  if (Share(steps.worst.duration() - steps.median, steps.median) < 0.1) return text;
  absl::StrAppendFormat(&text, " The worst, step %d at %s, took %s", steps.worst_number,
                        FormatDuration(steps.worst.start), FormatDuration(steps.worst.duration()));
  if (steps.worst_cause.duration <= 0) return text + ".";
  return absl::StrFormat("%s, with %s more of %s.", text,
                         FormatDuration(steps.worst_cause.duration),
                         PartName(steps.worst_cause.key));
}

std::string StartupPhrase(const Report& report) {
  const StepSummary& steps = *report.diagnosis.steps;
  const Nanos startup = steps.steady.start - report.scope.window.start;
  if (Share(startup, report.scope.window.duration()) < 0.01) return "";
  return absl::StrFormat("%s before those steps, not judged: %s.", FormatDuration(startup),
                         PathPhrase(steps.startup, 3));
}

std::string LinkPhrase(const Report& report, const DeviceOccupancy& device) {
  if (device.device >= report.diagnosis.links.size()) return "";
  const ReferenceLink& link = report.diagnosis.links[device.device];
  std::vector<std::string> reached;
  for (const Direction direction : {Direction::kUpload, Direction::kDownload}) {
    const double achieved = device.work.Copies(direction).BytesPerSecond();
    const double reference = link.rates.bytes_per_second[static_cast<size_t>(direction)];
    if (achieved <= 0 || reference <= 0) continue;
    reached.push_back(absl::StrFormat("%ss ran at %s of %s", DirectionName(direction),
                                      FormatPercent(achieved / reference), FormatRate(reference)));
  }
  if (reached.empty()) return "";
  constexpr std::array<std::string_view, 4> kSources = {
      "from this trace's own pinned copies", "from this machine's calibration",
      "from the PCIe generation and width", "assumed; traceanalyze calibrate measures it"};
  return absl::StrFormat("%s. The reference is %s.", ListPhrase(reached),
                         kSources[static_cast<size_t>(link.source)]);
}

std::string EnginesPhrase(const Report& report, const DeviceOccupancy& occupancy) {
  if (occupancy.most_copies_at_once == 0) return "";
  const Device& device = report.trace.devices[occupancy.device];
  std::string text =
      "at most " + FormatCount(occupancy.most_copies_at_once, "copy", "copies") + " at once";
  if (device.copy_engines > 0) {
    text += "; the GPU reports " + FormatCount(device.copy_engines, "copy engine");
  }
  if (occupancy.copies_on_compute_channels > 0) {
    text += "; " + FormatCount(occupancy.copies_on_compute_channels, "copy", "copies") +
            " ran on compute channels";
  }
  return text + (device.integrated ? ". It shares its memory with the CPU." : ".");
}

std::string TalliesPhrase(const std::vector<Tally>& tallies) {
  std::vector<std::string> phrases;
  phrases.reserve(tallies.size());
  for (const Tally& tally : tallies) {
    phrases.push_back(absl::StrFormat("%s (%s)", tally.meaning, FormatNumber(tally.count)));
  }
  return phrases.empty() ? "" : absl::StrJoin(phrases, "; ") + ".";
}

std::string SourcePhrase(const Trace& trace) {
  if (trace.sources.empty()) return "";
  const Source& first = trace.sources.front();
  std::string text = first.name;
  if (trace.sources.size() > 1) text += " and " + FormatNumber(trace.sources.size() - 1) + " more";
  if (!first.producer.empty()) text += ", from " + first.producer;
  std::vector<std::string> lacking;
  for (const FactKind& fact : kFactKinds) {
    if (!(trace.facts.*fact.known)) lacking.emplace_back(fact.noun);
  }
  if (!lacking.empty()) text += ". It does not show " + ListPhrase(lacking, "or");
  return text + ".";
}

}  // namespace

std::vector<Remark> Background(const Report& report) {
  const Diagnosis& diagnosis = report.diagnosis;
  std::vector<Remark> remarks;
  const auto add = [&](const std::string& label, const std::string& text) {
    if (!text.empty()) remarks.push_back({label, text});
  };

  if (diagnosis.steps) {
    add("Steps", StepsPhrase(*diagnosis.steps));
    add("Start-up", StartupPhrase(report));
  }
  if (const std::vector<DeviceOccupancy>& devices = report.Judged().devices; !devices.empty()) {
    add("Critical path", PathPhrase(diagnosis.critical_path, 6) + ".");
    const DeviceOccupancy& busiest = *std::ranges::max_element(
        devices, {}, [](const DeviceOccupancy& device) { return device.busy.link(); });
    const std::string on = devices.size() > 1 && busiest.most_copies_at_once > 0
                               ? "on " + DeviceName(report.trace, busiest.device) + ", "
                               : "";
    if (const std::string link = LinkPhrase(report, busiest); !link.empty()) add("Link", on + link);
    add("Engines", on + EnginesPhrase(report, busiest));
    add("Replay", absl::StrFormat("unchanged, it is %+.1f%% off the recorded time. Confidence: %s.",
                                  diagnosis.replay.error * 100, KeyOf(diagnosis.confidence)));
  }
  add("Inferred", TalliesPhrase(diagnosis.inferences));
  add("Anomalies", TalliesPhrase(diagnosis.anomalies));
  add("Source", SourcePhrase(report.trace));
  for (const std::string& note : report.trace.notes) add("Note", note);
  return remarks;
}

}  // namespace traceanalyze
