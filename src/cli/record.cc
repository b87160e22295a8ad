#include <iostream>
#include <memory>
#include <string>

#include "base/shell.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/recording.h"

namespace traceanalyze {

Command RecordCommand() {
  struct State {
    std::string folder;
    Recorder recorder;
  };
  const auto state = std::make_shared<State>();
  Command command = {"record", "Record a CUDA program, to analyze later or elsewhere"};
  command.options.push_back({"-o,--output", "DIR", "The recording's folder", &state->folder, true});
  state->recorder.AddOptions(command);
  command.run = [state] {
    Recorder& recorder = state->recorder;
    recorder.Prepare();
    FolderClaim folder(state->folder, recorder.replaces());
    const LaunchResult result = recorder.Record(folder, ChildOutput::kUnchanged);
    if (result.processes > 0) {
      std::cerr << "traceanalyze: recorded "
                << FormatCount(result.processes, "process", "processes")
                << ". Next: traceanalyze analyze " << Printable(ShellPath(state->folder)) << "\n";
    }
    return ExitAfter(result);
  };
  return command;
}

}  // namespace traceanalyze
