#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>
#include <new>
#include <optional>
#include <string>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/earlier_outputs.h"
#include "cli/exhaustion.h"
#include "cli/inputs.h"
#include "cli/recording.h"
#include "cli/reporting.h"
#include "format/environment.h"
#include "format/job.h"
#include "launcher/recording_folder.h"

namespace traceanalyze {
namespace {

class Run {
 public:
  void AddOptions(Command& command) {
    command.options.push_back({"--trace", "DIR", "Keep the recording, in this folder", &trace_});
    reporter_.AddOptions(command.options);
    recorder_.AddOptions(command);
  }

  LaunchResult RecordAndReport() {
    Prepare();
    std::optional<TemporaryRecordingFolder> temporary;
    FolderClaim folder(trace_ ? std::filesystem::path(*trace_) : temporary.emplace().path(),
                       recorder_.replaces());
    const EarlierOutputs earlier(reporter_.files());
    LaunchResult result = recorder_.Record(
        folder, reporter_.PrintsForMachine() ? ChildOutput::kToStderr : ChildOutput::kUnchanged);
    if (result.processes == 0) return result;
    // The run may have taken hours, and the program's own failure matters more than ours.
    const auto keep_recording = [&](const Error& error) {
      if (temporary) temporary->Keep();
      PrintError({error.code(), error.what(),
                  error.next_step() + " The recording is kept in " + folder.path().string() + "."});
      if (result.end.Succeeded()) result.end.status = static_cast<int>(error.code());
    };
    try {
      Report(folder.path());
    } catch (const Error& error) {
      keep_recording(error);
    } catch (const std::bad_alloc&) {
      keep_recording(OutOfMemory());
    }
    return result;
  }

 private:
  void Prepare() {
    recorder_.Prepare();
    try {
      reporter_.Prepare({}, format::PlaceInJob() ? "-" + format::PlaceName() : "");
    } catch (const Error& error) {
      if (error.code() == ExitCode::kUsage) throw;
      throw Error(ExitCode::kLauncherFailed, error.what(), error.next_step());
    }
  }

  void Report(const std::filesystem::path& folder) {
    const std::array recording = {Input(folder, RecordingPartsIn(folder))};
    const auto named = [&](Trace trace) {
      if (!trace_) trace.sources.front().name = recorder_.name();  // The folder's is random.
      return trace;
    };
    const Inputs inputs;
    const bool must_be_whole = reporter_.ListsAllOps() || recorder_.runs_workload();
    if (std::optional<Segments> segments = must_be_whole ? std::nullopt : inputs.Split(recording)) {
      segments->read = [&, read = segments->read](size_t segment) { return named(read(segment)); };
      return reporter_.Write(*segments);
    }
    const Trace trace = named(inputs.Read(recording));

    // A workload warms up outside this range.
    constexpr char kTimed[] = "timed";
    const auto is_timed = [&](const Range& range) { return trace.strings[range.name] == kTimed; };
    std::optional<std::string>& range = reporter_.analysis().range;
    if (!range && recorder_.runs_workload() && std::ranges::any_of(trace.ranges, is_timed)) {
      range = kTimed;
    }
    reporter_.Write(trace);
  }

  std::optional<std::string> trace_;
  Recorder recorder_;
  Reporter reporter_;
};

}  // namespace

Command RunCommand() {
  const auto run = std::make_shared<Run>();
  Command command = {"run", "Record a CUDA program, and report on it"};
  run->AddOptions(command);
  command.run = [run] { return ExitAfter(run->RecordAndReport()); };
  return command;
}

}  // namespace traceanalyze
