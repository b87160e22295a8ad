// What the commands that analyze a trace share.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/outputs.h"
#include "report/formats.h"
#include "rules/diagnose.h"
#include "segments/analysis.h"
#include "trace/trace.h"

namespace traceanalyze {

// The options that decide what a report concludes.
struct AnalysisOptions {
  std::optional<std::string> range;
  double warning_percent = DiagnosisOptions().warning_share * 100;

  void AddOptions(std::vector<Option>& options);
  DiagnosisOptions ForDiagnosis() const;  // Throws Error for a value out of range.
};

// The option points into `style`. The check throws Error for a root that is no folder.
void AddSourceRootOption(TextStyle& style, std::vector<Option>& options);
void CheckSourceRoots(const TextStyle& style);

// Turns a trace into the reports that the options ask for.
class Reporter {
 public:
  Reporter();

  // The options point into this object.
  void AddOptions(std::vector<Option>& options);

  AnalysisOptions& analysis() { return analysis_; }

  // Call once the options are parsed and before any long work: throws Error for options that are
  // bound to fail. No output may overwrite one of `inputs`. `suffix` goes before each file's
  // extension, so that the ranks of a job write different files.
  void Prepare(std::span<const std::string> inputs, const std::string& suffix = "");

  // Whether standard output is for a machine, so that nothing else may write there.
  bool PrintsForMachine() const { return outputs_.printed().value_or(0) != 0; }

  std::vector<std::string> files() const { return outputs_.files(); }

  // Whether an output lists every operation, which takes the whole trace.
  bool ListsAllOps() const { return ops_listed_ == OpsListed::kAll; }

  // Analyzes the trace and writes every output. Throws Error.
  void Write(const Trace& trace) const;
  void Write(const Segments& segments) const;

 private:
  void WriteOutputs(const Report& report) const;

  AnalysisOptions analysis_;
  Outputs outputs_;
  std::vector<std::string> assumptions_;
  std::vector<std::string> labels_;

  DiagnosisOptions diagnosis_;
  WriterOptions writer_;
  OpsListed ops_listed_ = OpsListed::kNotAny;
};

}  // namespace traceanalyze
