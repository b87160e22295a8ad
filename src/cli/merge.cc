#include "compare/merge.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "cli/commands.h"
#include "cli/outputs.h"
#include "cli/summaries.h"

namespace traceanalyze {
namespace {

// A folder stands for the JSON files in it, or else for its folders, as `record` makes one for each
// rank. One with neither may be a recording.
std::vector<std::string> ExpandReportFolders(const std::vector<std::string>& paths) {
  std::vector<std::string> expanded;
  for (const std::string& path : paths) {
    std::vector<std::string> files;
    std::vector<std::string> folders;
    std::error_code not_a_folder;
    for (const auto& entry : std::filesystem::directory_iterator(path, not_a_folder)) {
      const std::string name = entry.path().filename();
      if (name.starts_with('.')) continue;
      if (name.ends_with(".json") || name.ends_with(".json.gz")) files.push_back(entry.path());
      if (entry.is_directory()) folders.push_back(entry.path());
    }
    if (files.empty()) files = folders.empty() ? std::vector{path} : folders;
    expanded.insert(expanded.end(), files.begin(), files.end());
  }
  std::ranges::sort(expanded);
  expanded.erase(std::unique(expanded.begin(), expanded.end()), expanded.end());
  return expanded;
}

}  // namespace

Command MergeCommand() {
  struct State {
    std::vector<std::string> paths;
    Summaries summaries;
    DocumentOutputs outputs{{"json", ".json"}};
  };
  const auto state = std::make_shared<State>();
  Command command = {"merge",
                     "Combine the reports of a job's ranks: their spread, and the outliers",
                     {{"REPORT", "", "Each rank's JSON report or trace, or a folder of reports",
                       &state->paths, true}}};
  state->outputs.AddOptions(command.options);
  state->summaries.AddOptions(command.options);
  command.run = [state] {
    const std::vector<std::string> paths = ExpandReportFolders(state->paths);
    state->outputs.Plan(paths);
    std::vector<Summary> members;
    members.reserve(paths.size());
    for (const std::string& path : paths) members.push_back(state->summaries.Read(path));
    const Merged merged = Merge(std::move(members));
    state->outputs.Write(DescribeMerged(merged),
                         [&](std::ostream& out) { WriteMergedJson(merged, out); });
    return 0;
  };
  return command;
}

}  // namespace traceanalyze
