#include "cli/inputs.h"

#include "base/error.h"
#include "calibration/matching.h"
#include "cli/progress.h"
#include "cli/quantities.h"
#include "program/host/result_waits.h"
#include "program/ranks/collectives.h"
#include "readers/read_trace.h"

namespace traceanalyze {

void Inputs::AddOptions(std::vector<Option>& options) {
  options.push_back(
      {"--from", "TIME", "Skip what ends before this time in the trace, such as 1.5s", &from_});
  options.push_back({"--to", "TIME", "Skip what starts after this time in the trace", &to_});
  options.push_back(
      {"--since", "SECONDS", "Read a recording as if it began at this Unix time", &since_});
  options.push_back({"--calibration", "FILE",
                     "Link rates from traceanalyze calibrate, in place of a recording's own",
                     &calibration_});
}

void Inputs::Check() const {
  TimeOption("--from", from_);
  TimeOption("--to", to_);
  if (TimeOption("--since", since_).value_or(0) < 0) {
    throw Error(ExitCode::kUsage, "--since " + *since_ + " is before 1970",
                "Give a Unix time, as date +%s prints it.");
  }
}

Trace Inputs::Read(std::span<const Input> inputs) const {
  Progress progress("Reading");
  Trace trace =
      ReadTrace(inputs, {.from = TimeOption("--from", from_),
                         .to = TimeOption("--to", to_),
                         .since = TimeOption("--since", since_),
                         .on_progress = [&](uint64_t records) { progress.set_records(records); }});
  AlignHosts(trace);
  InferResultWaits(trace);
  std::vector<std::filesystem::path> files;
  for (const Input& input : inputs) {
    for (const InputFile& file : input.files()) files.push_back(file.path);
  }
  ApplyStoredCalibrations(files, trace);
  if (calibration_) ApplyCalibration(*calibration_, trace);
  return trace;
}

}  // namespace traceanalyze
