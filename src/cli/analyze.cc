#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "cli/reporting.h"
#include "readers/read_trace.h"

namespace traceanalyze {

Command AnalyzeCommand() {
  struct State {
    std::vector<std::string> traces;
    Reporter reporter;
  };
  const auto state = std::make_shared<State>();
  Command command = {"analyze", "Report on recordings, or on other profilers' traces"};
  command.options.push_back(
      {"TRACE", "", "Recordings; PyTorch, Nsight Systems or nvprof files; or folders of them",
       &state->traces, true});
  state->reporter.AddOptions(command.options);
  command.run = [state] {
    state->reporter.Prepare(state->traces);
    const std::vector<std::filesystem::path> paths(state->traces.begin(), state->traces.end());
    state->reporter.Write(ReadTrace(paths));
    return 0;
  };
  return command;
}

}  // namespace traceanalyze
