#include "cli/reporting.h"

#include <absl/strings/str_format.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "base/error.h"
#include "cli/progress.h"
#include "report/report.h"
#include "rules/assumptions.h"

namespace traceanalyze {
namespace {

std::vector<Outputs::Choice> ReportChoices() {
  std::vector<Outputs::Choice> choices;
  for (const Format& format : Formats()) choices.push_back({format.name, format.extension});
  return choices;
}

}  // namespace

void AnalysisOptions::AddOptions(std::vector<Option>& options) {
  options.push_back(
      {"--range", "NAME", "Only the work issued inside this NVTX range or annotation", &range});
  options.push_back({"--warn-at", "PERCENT",
                     absl::StrFormat("The saving from which a finding is a warning; %g by default",
                                     warning_percent),
                     &warning_percent});
}

DiagnosisOptions AnalysisOptions::ForDiagnosis() const {
  if (!(warning_percent >= 0 && warning_percent <= 100)) {
    throw Error(ExitCode::kUsage, absl::StrFormat("--warn-at %g is no percentage", warning_percent),
                "Give a number from 0 to 100.");
  }
  return {.warning_share = warning_percent / 100};
}

void AddSourceRootOption(TextStyle& style, std::vector<Option>& options) {
  options.push_back({"--source-root", "FOLDER",
                     "Look here for source files that have moved; repeatable",
                     &style.source_roots});
}

void CheckSourceRoots(const TextStyle& style) {
  for (const std::string& root : style.source_roots) {
    if (std::error_code error; std::filesystem::is_directory(root, error)) continue;
    throw Error(ExitCode::kUsage, "--source-root " + root + " is not a folder",
                "Give the folder that now holds the program's source files.");
  }
}

Reporter::Reporter() : outputs_(ReportChoices()) {}

void Reporter::AddOptions(std::vector<Option>& options) {
  outputs_.AddOptions(options);
  analysis_.AddOptions(options);
  options.push_back({"--assume", "WHAT-IF",
                     "Predict the time under an assumption, such as engines=1, or take the steps "
                     "to be paced; repeatable",
                     &assumptions_});
  options.push_back(
      {"--label", "NAME=VALUE", "Add a label to every Prometheus sample; repeatable", &labels_});
  AddSourceRootOption(writer_.text, options);
  options.push_back({"-v,--verbose", "", "In text, show every note, site, stream and copy size",
                     &writer_.text.verbose});
}

void Reporter::Prepare(std::span<const std::string> inputs, const std::string& suffix) {
  diagnosis_ = analysis_.ForDiagnosis();
  diagnosis_.assumptions = assumptions_;
  CheckSourceRoots(writer_.text);
  ParseAssumptions(assumptions_);  // For its errors.
  writer_.labels = ParseLabels(labels_);
  outputs_.Plan(inputs, suffix);
  for (size_t i = 0; i < Formats().size(); ++i) {
    if (outputs_.Wants(i)) ops_listed_ = std::max(ops_listed_, Formats()[i].ops);
  }
  diagnosis_.explain_ops = ops_listed_ != OpsListed::kNotAny;
}

void Reporter::Write(const Trace& trace) const {
  std::optional<Progress> progress("Analyzing");
  const Report report = MakeReport(trace, analysis_.range, diagnosis_);
  progress.reset();
  WriteOutputs(report);
}

void Reporter::Write(const Segments& segments) const {
  std::optional<Progress> progress("Analyzing");
  Segments counted = segments;
  counted.read = [&](size_t segment) {
    progress->set_segment(segment + 1, segments.count);
    return segments.read(segment);
  };
  ReportOnSegments(counted, analysis_.range, diagnosis_, [&](const Report& report) {
    progress.reset();
    WriteOutputs(report);
  });
}

void Reporter::WriteOutputs(const Report& report) const {
  outputs_.Write([&](size_t format, bool colour, std::ostream& out) {
    WriterOptions options = writer_;
    options.text.colour = colour;
    Formats()[format].write(report, options, out);
  });
}

}  // namespace traceanalyze
