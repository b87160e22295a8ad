#include "readers/survey.h"

#include <absl/strings/str_format.h>

#include <algorithm>

#include "base/error.h"
#include "base/units.h"

namespace traceanalyze {

Survey SurveyInputs(std::span<const Input> inputs, const ReadOptions& options,
                    InputReader& reader) {
  const Interval window = {options.from.value_or(0), options.to.value_or(kLatestTime)};
  if (window.start < 0 || window.start >= window.end) {
    throw Error(ExitCode::kUsage, "--from must be a time before --to",
                "Both count from the trace's start, as in --from 2s --to 2.5s.");
  }
  TraceBuilder builder = TraceBuilder::Survey(options.limits);
  builder.set_since(options.since.value_or(0));
  builder.OnProgress(options.on_progress);
  reader.ReadAll(inputs, builder);
  const std::span<const Process> processes = builder.topology().processes();
  Survey survey = {{.window = window, .alignments = builder.Alignments()},
                   {processes.begin(), processes.end()}};

  Nanos length = 0;
  for (const Alignment& alignment : survey.slice.alignments) {
    length = std::max(length, alignment.credible.end - alignment.origin);
  }
  if (window.start > length) {
    throw Error(ExitCode::kUnusableInput,
                absl::StrFormat("--from is %s, but the trace ends at %s",
                                FormatDuration(window.start), FormatDuration(length)),
                "Give an earlier time.");
  }
  if (options.from || options.to) survey.slice.window.end = std::min(window.end, length + 1);
  return survey;
}

}  // namespace traceanalyze
