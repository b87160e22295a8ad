#include <absl/strings/str_format.h>

#include <algorithm>
#include <iostream>
#include <memory>
#include <system_error>
#include <utility>

#include "base/output.h"
#include "base/shell.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/quantities.h"
#include "cli/recording.h"
#include "cli/reporting.h"
#include "format/environment.h"
#include "format/parts.h"
#include "launcher/folder_lock.h"
#include "launcher/recording_folder.h"
#include "report/exports/prometheus.h"
#include "watch/metrics_server.h"
#include "watch/watcher.h"

namespace traceanalyze {
namespace {

constexpr Nanos kDefaultInterval = 60 * kSecond;
constexpr Nanos kPollingPeriod = 200 * kMillisecond;

struct WatchState {
  std::vector<std::string> command;
  std::optional<std::string> folder, folder_for_program, every, duration, keep, textfile;
  std::string listen = "127.0.0.1:9817";
  uint64_t worst = WatchOptions().worst;
  std::vector<std::string> labels;
  AnalysisOptions analysis;
  bool deep = false;
  bool graph_nodes = false;
  bool no_stacks = false;
  bool no_host = false;
};

void SettleTarget(WatchState& state) {
  if (state.folder && state.folder_for_program) {
    throw Error(ExitCode::kUsage, "two folders were given",
                "Leave -o out: the reports go into the folder that is watched.");
  }
  if (state.folder_for_program) state.folder = state.folder_for_program;
  if (!state.command.empty()) {
    state.folder = state.folder.value_or(format::NewFolderName(state.command.front()));
  } else if (!state.folder) {
    throw Error(
        ExitCode::kUsage, "no program or folder was given",
        "End the command with -- PROGRAM ARGS, or with the folder of a program that is running.");
  } else if (state.every || state.duration || state.keep || state.deep || state.graph_nodes ||
             state.no_stacks || state.no_host) {
    throw Error(
        ExitCode::kUsage, "a program that is already running keeps its own way of recording",
        "Set TRACEANALYZE_EVERY and the like in its environment, and leave those options out.");
  }
}

CaptureOptions CaptureOf(const WatchState& state) {
  const Nanos every = TimeOption("--every", state.every).value_or(kDefaultInterval);
  const Nanos duration = TimeOption("--duration", state.duration)
                             .value_or(std::min(format::kDefaultWindow, every / 2));
  if (every < format::kShortestInterval || duration <= 0 || duration > every / 2) {
    throw Error(ExitCode::kUsage,
                "--every must be 1s or more, and --duration from above zero to half of it",
                "To capture all the time, use traceanalyze record --keep.");
  }
  return {.deep = state.deep,
          .graph_nodes = state.graph_nodes,
          .stacks = !state.no_stacks,
          .host = !state.no_host,
          .kept_bytes = KeptBytesOption(state.keep),
          .every = every,
          .duration = duration};
}

WatchOptions WatchOptionsOf(const WatchState& state) {
  WatchOptions options = {.folder = std::filesystem::absolute(*state.folder),
                          .worst = state.worst,
                          .textfile = state.textfile,
                          .labels = ParseLabels(state.labels)};
  const double percent = 100 * state.analysis.ForDiagnosis().warning_share;
  options.analysis = {absl::StrFormat("--warn-at=%g", percent)};
  if (state.analysis.range) options.analysis.push_back("--range=" + *state.analysis.range);
  for (const std::string& label : state.labels) options.analysis.push_back("--label=" + label);
  if (options.textfile) RequireWritable(*options.textfile);
  return options;
}

Error HasNoWindows(const std::filesystem::path& folder) {
  return {
      ExitCode::kUsage, folder.string() + " holds a recording that has no windows at intervals",
      "Read it with traceanalyze analyze, or start its program with TRACEANALYZE_EVERY=60 and a "
      "new folder."};
}

void PrepareWatchedFolder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error) error = TryWritingIn(folder);
  if (error) throw CannotRecordIn(folder, error, "Name a folder that you can write in.");
  if (!RecordingFilesIn(folder).empty()) throw HasNoWindows(folder);
}

// A terminal signals the program too, and its last window is then worth waiting for.
bool IsToldToStop(const HeldSignals& signals, bool has_program) {
  while (const std::optional<siginfo_t> signal = signals.TakePending()) {
    const int number = signal->si_signo;
    const bool ends =
        number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
    if (ends && !(has_program && signal->si_code == SI_KERNEL)) return true;
  }
  return false;
}

// Nothing if the watcher was stopped first, or has no program.
std::optional<ChildEnd> WatchUntilTheEnd(WatchState& state) {
  SettleTarget(state);
  const WatchOptions options = WatchOptionsOf(state);
  std::optional<ChildSpec> child;
  if (!state.command.empty())
    child = RecordedChild({state.command, options.folder, CaptureOf(state)});
  MetricsServer server(state.listen == "none" ? std::nullopt : std::optional(state.listen));
  PrepareWatchedFolder(options.folder);
  const FolderLock lock(options.folder, FolderLock::Kind::kExclusive);

  const HeldSignals signals;
  Watcher watcher(options, signals);
  if (child) child->outlives_us = true;
  const pid_t program = child ? StartProgram(*child, signals) : 0;
  std::cerr << "traceanalyze: watching " << Printable(*state.folder)
            << (server.url().empty() ? "" : ", with metrics at " + Printable(server.url())) << "\n";

  std::optional<ChildEnd> end;
  bool has_warned = false;
  while (!IsToldToStop(signals, child.has_value())) {
    // Other processes may have windows there, so this ends nothing.
    if (!has_warned && !RecordingFilesIn(options.folder).empty()) {
      has_warned = true;
      PrintError(HasNoWindows(options.folder));
    }
    if (child && !end) end = EndOfChild(program);
    if (!watcher.Advance(end.has_value()) && end) break;
    server.set_metrics(watcher.Metrics());
    server.ServeFor(kPollingPeriod);
  }
  if (child && !end) {
    std::cerr << "traceanalyze: process " << program
              << " goes on. To watch it again: traceanalyze watch "
              << Printable(ShellPath(*state.folder)) << "\n";
  } else if (child && !watcher.has_seen_window()) {
    std::cerr << "traceanalyze: the program used CUDA in no window. For a short one, use "
                 "traceanalyze run.\n";
  }
  return end;
}

}  // namespace

Command WatchCommand() {
  const auto state = std::make_shared<WatchState>();
  Command command = {"watch",
                     "Report on a long-running program every minute, and serve its metrics"};
  command.takes_program = true;
  command.runs_for_days = true;
  command.folder_for_program = &state->folder_for_program;
  command.options = {
      {"PROGRAM", "",
       "The program and its arguments after --, or the folder of one that is running",
       &state->command},
      {"-o,--output", "DIR", "The folder for windows and reports; by default a new one",
       &state->folder},
      {"--every", "TIME", "The time from one window to the next; 60s by default", &state->every},
      {"--duration", "TIME", "The length of a window; 3s by default", &state->duration},
      {"--keep", "BYTES", "The most that each process's windows may take; 256M by default",
       &state->keep},
      {"--worst", "N", "How many of the worst windows to keep; 3 by default", &state->worst},
      {"--listen", "HOST:PORT", "Where to serve metrics, or none; " + state->listen + " by default",
       &state->listen},
      {"--textfile", "FILE", "Also write the metrics here, for the node exporter",
       &state->textfile},
      {"--label", "NAME=VALUE", "Add a label to every metric; repeatable", &state->labels},
      {"--deep", "", "Also look for races", &state->deep},
      {"--graph-nodes", "", "Time each node of every CUDA graph", &state->graph_nodes},
      {"--no-stacks", "", "Record no call stacks; findings then name no lines", &state->no_stacks},
      {"--no-host", "", "Do not sample or watch what threads do between calls", &state->no_host}};
  state->analysis.AddOptions(command.options);
  command.run = [state] { return EndLike(WatchUntilTheEnd(*state).value_or(ChildEnd())); };
  return command;
}

}  // namespace traceanalyze
