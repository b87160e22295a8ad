#include "compare/diff.h"

#include <memory>
#include <string>

#include "cli/commands.h"
#include "cli/outputs.h"
#include "cli/summaries.h"

namespace traceanalyze {

Command DiffCommand() {
  struct State {
    std::string before;
    std::string after;
    Summaries summaries;
    DocumentOutputs outputs{{"json", ".json"}};
  };
  const auto state = std::make_shared<State>();
  Command command = {"diff",
                     "Show what changed between two runs, and the saving that was achieved",
                     {{"BEFORE", "", "A trace or JSON report", &state->before, true},
                      {"AFTER", "", "A trace or JSON report", &state->after, true}}};
  state->outputs.AddOptions(command.options);
  state->summaries.AddOptions(command.options);
  command.run = [state] {
    state->outputs.Plan({{state->before, state->after}});
    const Summary before = state->summaries.Read(state->before);
    const Diff diff = Compare(before, state->summaries.Read(state->after));
    state->outputs.Write(DescribeDiff(diff), [&](std::ostream& out) { WriteDiffJson(diff, out); });
    return 0;
  };
  return command;
}

}  // namespace traceanalyze
