#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "calibration/matching.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/reporting.h"

namespace traceanalyze {

Command AnalyzeCommand() {
  struct State {
    std::vector<std::string> traces;
    std::optional<std::string> calibration;
    Inputs inputs;
    Reporter reporter;
  };
  const auto state = std::make_shared<State>();
  Command command = {"analyze", "Report on recordings, or on other profilers' traces"};
  command.options.push_back(
      {"TRACE", "", "Recordings; PyTorch, Nsight Systems or nvprof files; or folders of them",
       &state->traces, true});
  state->reporter.AddOptions(command.options);
  state->inputs.AddOptions(command.options);
  command.options.push_back(
      {"--calibration", "FILE",
       "Link rates from traceanalyze calibrate, in place of a recording's own",
       &state->calibration});
  command.run = [state] {
    state->reporter.Prepare(state->traces);
    const std::vector<std::filesystem::path> paths(state->traces.begin(), state->traces.end());
    Trace trace = state->inputs.Read(paths);
    ApplyStoredCalibrations(paths, trace);
    if (state->calibration) ApplyCalibration(*state->calibration, trace);
    state->reporter.Write(trace);
    return 0;
  };
  return command;
}

}  // namespace traceanalyze
