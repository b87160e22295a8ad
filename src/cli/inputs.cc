#include "cli/inputs.h"

#include "cli/progress.h"
#include "cli/quantities.h"
#include "readers/read_trace.h"

namespace traceanalyze {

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
