#include "cli/inputs.h"

#include <absl/strings/str_format.h>

#include <string_view>
#include <utility>

#include "base/error.h"
#include "cli/progress.h"
#include "readers/decimal.h"
#include "readers/read_trace.h"

namespace traceanalyze {
namespace {

std::optional<Nanos> TimeOption(const char* option, const std::optional<std::string>& value) {
  if (!value) return std::nullopt;
  // Each unit, with its power of ten in nanoseconds.
  constexpr std::pair<std::string_view, int> kUnits[] = {{"ns", 0}, {"us", 3}, {"µs", 3},
                                                         {"ms", 6}, {"s", 9},  {"", 9}};
  for (const auto& [unit, scale] : kUnits) {
    std::string_view number = *value;
    if (!number.ends_with(unit)) continue;
    number.remove_suffix(unit.size());
    if (number.ends_with(' ')) number.remove_suffix(1);
    if (const std::optional<Nanos> time = ParseDecimal(number, scale)) return time;
  }
  throw Error(ExitCode::kUsage, absl::StrFormat("%s %s is not a time", option, *value),
              "Give seconds, or a number with s, ms, us or ns, such as 1.5s.");
}

}  // namespace

void Inputs::AddOptions(std::vector<Option>& options) {
  options.push_back(
      {"--from", "TIME", "Skip what ends before this time in the trace, such as 1.5s", &from_});
  options.push_back({"--to", "TIME", "Skip what starts after this time in the trace", &to_});
}

Trace Inputs::Read(std::span<const std::filesystem::path> paths) const {
  Progress progress("Reading");
  return ReadTrace(paths,
                   {.from = TimeOption("--from", from_),
                    .to = TimeOption("--to", to_),
                    .on_progress = [&](uint64_t records) { progress.set_records(records); }});
}

}  // namespace traceanalyze
