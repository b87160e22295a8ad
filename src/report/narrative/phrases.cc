#include "report/narrative/phrases.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/units.h"
#include "report/keys.h"

namespace traceanalyze {

std::string PlaceName(const CallSite& site) {
  const SourceLocation& at = site.location;
  if (!at.file.empty()) return absl::StrFormat("%s:%d", BaseName(at.file), at.line);
  if (!at.function.empty()) return at.function;
  if (!at.module.empty()) return absl::StrFormat("%s+%#x", BaseName(at.module), at.offset);
  return site.range.empty() ? "" : "in \"" + site.range + "\"";
}

std::string ViaPhrase(const CallSite& site) {
  constexpr std::string_view kLocalScope = "<locals>.";
  std::string text;
  std::string_view package;
  for (const LibraryFrame& frame : site.via) {
    text += text.empty() ? "via" : ",";
    if (std::exchange(package, frame.package) != frame.package) text += " " + frame.package;
    // A native function's name runs to many lines, and says little to its user.
    if (!frame.location.module.empty()) continue;
    // Nor does the function in which a wrapper was defined.
    const std::string& function = frame.location.function;
    const size_t scope = function.rfind(kLocalScope);
    text += " " + function.substr(scope == std::string::npos ? 0 : scope + kLocalScope.size());
  }
  if (site.via.empty() || !site.via.back().location.module.empty()) return text;
  return text + " (" + PlaceName({.location = site.via.back().location}) + ")";
}

std::string CallPhrase(const CallSite& site, const std::string& what) {
  return site.call.empty() || what.empty() ? site.call + what : site.call + " " + what;
}

std::string SitePhrase(const CallSite& site, const std::string& what) {
  const std::string place = PlaceName(site);
  if (place.empty()) return CallPhrase(site, what);
  return CallPhrase(site, what) + (place.starts_with("in ") ? " " : " at ") + place;
}

std::string EstimatePhrase(const Estimate& estimate) {
  const std::string expected = FormatDuration(estimate.expected);
  const std::string low = FormatDuration(estimate.low);
  const std::string high = FormatDuration(estimate.high);
  if (low == high) return "about " + expected;
  const std::string unit = expected.substr(expected.find(' '));
  if (!low.ends_with(unit) || !high.ends_with(unit)) {
    return absl::StrFormat("about %s (%s to %s)", expected, low, high);
  }
  return absl::StrFormat("about %s (%s to %s)", expected, low.substr(0, low.find(' ')),
                         high.substr(0, high.find(' ')));
}

std::string_view DirectionName(Direction direction) {
  constexpr std::array<std::string_view, kCopyDirections + 1> kNames = {
      "upload", "download", "device copy", "peer copy", "host copy", "copy"};
  return kNames[static_cast<size_t>(direction)];
}

std::string OpName(const Trace& trace, const Op& op) {
  switch (op.kind) {
    case OpKind::kKernel:
      return std::string(op.name == 0 ? "kernel" : trace.strings[op.name]);
    case OpKind::kMemset:
      return "memset";
    case OpKind::kHostFunction:
      return "host function";
    case OpKind::kCopy:
      break;
  }
  if (!op.CrossesLink() || HostMemoryOf(op) == MemoryKind::kUnknown) {
    return std::string(DirectionName(op.direction));
  }
  return absl::StrFormat("%s %s", KeyOf(HostMemoryOf(op)), DirectionName(op.direction));
}

std::string PartName(const std::string& key) {
  static const std::map<std::string, std::string> kNames = {
      {"call", "CUDA calls"},
      {"device_copy", "device copies"},
      {"host", "host code"},
      {"kernel", "kernels"},
      {"link", "link time"},
      {"recording", "recording overhead"},
      {"staging", "copying through the driver's buffer"},
      {"uncaptured", "time that was not captured"},
      {"unexplained", "unexplained time"}};
  const auto name = kNames.find(key);
  return name == kNames.end() ? key : name->second;
}

std::string VerdictAdjective(const std::string& kind) {
  if (kind == "serialization") return "serialized";
  if (kind == "empty") return "without GPU work";
  if (kind == "unknown") return "without a verdict";
  return kind == "paced" ? kind : kind + "-bound";
}

std::string QuotedName(const PhaseDiagnosis& phase) { return "\"" + phase.name + "\""; }

std::string DeviceName(const Trace& trace, DeviceIndex device) {
  const Device& named = trace.devices[device];
  std::string name = absl::StrFormat("GPU %d", named.id);
  if (std::ranges::count(trace.devices, named.id, &Device::id) == 1) return name;
  if (named.first_process >= trace.processes.size()) return name;
  const Process& process = trace.processes[named.first_process];
  if (process.rank) return absl::StrFormat("%s of rank %d", name, *process.rank);
  return absl::StrFormat("%s of process %d%s", name, process.pid,
                         named.host.empty() ? "" : " on " + named.host);
}

std::string RankPhrase(int rank, const std::string& host) {
  return std::to_string(rank) + (host.empty() ? "" : " on " + host);
}

std::string StreamName(const Trace& trace, StreamIndex stream) {
  const Stream& named = trace.streams[stream];
  const ProcessIndex owner = trace.contexts[named.context].process;
  const bool is_shared = std::ranges::any_of(trace.contexts, [&](const Context& context) {
    return context.device == named.device && context.process != owner;
  });
  return absl::StrFormat(
      "stream %d%s%s", named.id,
      is_shared ? absl::StrFormat(" of process %d", trace.processes[owner].pid) : "",
      named.kind == StreamKind::kLegacy ? " (default)" : "");
}

std::string ListPhrase(const std::vector<std::string>& items, std::string_view last) {
  if (items.size() < 2) return absl::StrJoin(items, "");
  return absl::StrFormat("%s %s %s", absl::StrJoin(items.begin(), items.end() - 1, ", "), last,
                         items.back());
}

std::string BusyPercent(Nanos busy, const Occupancy& occupancy) {
  // Work that is issued inside a window may run on past it.
  return FormatPercent(std::min(1.0, Share(busy, occupancy.duration)));
}

}  // namespace traceanalyze
