#include "launcher/launch.h"

#include <absl/strings/str_format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <set>
#include <system_error>
#include <thread>

#include "base/installation.h"
#include "format/environment.h"
#include "launcher/driver_probe.h"
#include "launcher/recording_folder.h"
#include "readers/recording/file.h"
#include "symbols/recorded_stacks.h"

namespace traceanalyze {
namespace {

// The driver loads one tool, so taking its place would silently break that one.
void RequireNoOtherInjection(const std::filesystem::path& collector) {
  const char* other = std::getenv(format::kCudaInjectionVariable);
  if (other == nullptr || *other == '\0') return;
  if (std::filesystem::path(other).filename() == collector.filename()) return;
  throw Error(ExitCode::kLauncherFailed,
              absl::StrFormat("another tool is set to trace the program: %s is %s",
                              format::kCudaInjectionVariable, other),
              "Run traceanalyze outside that tool, or unset the variable.");
}

// Collectors install no signal handler. They watch for this file instead.
class CaptureSwitch {
 public:
  CaptureSwitch(const std::filesystem::path& folder, std::optional<Nanos> duration)
      : file_(folder / absl::StrFormat(".capturing-%d", getpid())), duration_(duration) {}
  CaptureSwitch(const CaptureSwitch&) = delete;
  CaptureSwitch& operator=(const CaptureSwitch&) = delete;
  ~CaptureSwitch() { unlink(file_.c_str()); }

  const std::filesystem::path& file() const { return file_; }

  void Toggle() {
    const auto now = std::chrono::steady_clock::now();
    const bool was_on = unlink(file_.c_str()) == 0;
    if (was_on && (!duration_ || now - switched_on_ < std::chrono::nanoseconds(*duration_))) {
      std::cerr << "traceanalyze: capture stopped\n";
      return;
    }
    // The window closed by itself, and opens again only once collectors have seen the file gone.
    if (was_on) std::this_thread::sleep_for(std::chrono::milliseconds(300));
    switched_on_ = std::chrono::steady_clock::now();
    std::cerr << (std::ofstream(file_) ? "traceanalyze: capture started\n"
                                       : "traceanalyze: cannot write in the recording's folder\n");
  }

 private:
  std::filesystem::path file_;
  std::optional<Nanos> duration_;
  std::chrono::steady_clock::time_point switched_on_;
};

// The driver starts the collector even where it has no GPU. Every call then fails.
bool NeverReachedGpu(const RecordingFile& file) {
  bool succeeded = false;
  file.ForEachRecord(format::ChunkKind::kEvents, [&](const format::Decoder& record) {
    succeeded |=
        record.type() == format::RecordType::kCall && record.As<format::CallRecord>().result == 0;
  });
  return !succeeded && file.EndsWith(format::EndRecord::kExit);
}

void FinishRecording(const std::filesystem::path& folder, LaunchResult& result) {
  std::set<uint64_t> rings;
  std::vector<RecordingFile> to_resolve;
  for (const std::filesystem::path& path : RecordingFilesIn(folder)) {
    RecordingFile file(path);
    if (file.EndsWith(format::EndRecord::kNotStarted)) {
      result.collector_failure = file.ending()->text;
      continue;
    }
    const std::vector<std::string> uuids = file.DeviceUuids();
    if (uuids.empty() && NeverReachedGpu(file)) continue;
    if (!file.part() || rings.insert(file.part()->run).second) ++result.processes;
    for (const std::string& uuid : uuids) {
      if (std::ranges::count(result.gpu_uuids, uuid) == 0) result.gpu_uuids.push_back(uuid);
    }
    file.ReleasePages();
    to_resolve.push_back(std::move(file));
  }
  // A ring's last part mostly has all of its frames, so each binary is then read only once.
  for (; !to_resolve.empty(); to_resolve.pop_back()) {
    ResolveStacks(to_resolve.back().path(), to_resolve.back().contents());
  }
  // Files that hold nothing would only make the next attempt refuse the folder.
  if (result.processes == 0) RemoveRecordingFiles(folder);
}

}  // namespace

std::filesystem::path CollectorLibrary() {
  std::filesystem::path library = InstallationRoot() / "lib/libtraceanalyze_collector.so";
  if (std::error_code error; std::filesystem::exists(library, error)) return library;
  throw Error(ExitCode::kLauncherFailed, "this installation has no collector: " + library.string(),
              "Build traceanalyze where CUDA Toolkit 12 or later is installed, and copy the whole "
              "installed tree.");
}

decltype(ChildSpec::variables) CollectorVariables(const Launch& launch,
                                                  const std::filesystem::path& collector) {
  using Value = std::optional<std::string>;
  const CaptureOptions& capture = launch.capture;
  const auto flag = [](bool on) { return Value(on ? "1" : "0"); };
  const auto seconds = [](std::optional<Nanos> time) {
    return time ? Value(absl::StrFormat("%de-9", *time)) : Value();
  };
  const auto bytes = [](std::optional<uint64_t> size) {
    return size ? Value(std::to_string(*size)) : Value();
  };
  return {
      {format::kCudaInjectionVariable, collector.string()},
      {format::kNvtxInjectionVariable, collector.string()},
      {format::kOutputVariable, launch.folder.string()},
      {format::kAnnounceVariable, Value()},
      {format::kDeepVariable, flag(capture.deep)},
      {format::kStacksVariable, flag(capture.stacks)},
      {format::kHostVariable, flag(capture.host)},
      {format::kGraphNodesVariable, flag(capture.graph_nodes)},
      {format::kMaxBytesVariable, bytes(capture.max_bytes)},
      {format::kKeepBytesVariable, bytes(capture.kept_bytes)},
      {format::kEveryVariable, seconds(capture.every)},
      {format::kLaunchTimeVariable, format::LaunchTimeNow()},
      {format::kDelayVariable, seconds(capture.delay)},
      {format::kDurationVariable, seconds(capture.duration)},
      {format::kCaptureRangeVariable, capture.range},
      {format::kCaptureProfilerVariable, flag(capture.profiler_calls)},
      {format::kCaptureFileVariable, Value()},
  };
}

ChildSpec RecordedChild(const Launch& launch) {
  const std::filesystem::path collector = CollectorLibrary();
  RequireNoOtherInjection(collector);
  return {.command = launch.command,
          .variables = CollectorVariables(launch, collector),
          .output = launch.output};
}

LaunchResult RecordProgram(const Launch& launch) {
  ChildSpec child = RecordedChild(launch);
  CaptureSwitch capture_switch(launch.folder, launch.capture.duration);
  if (launch.capture.on_signal) {
    child.variables[format::kCaptureFileVariable] = capture_switch.file().string();
    child.on_start = [] {
      std::cerr << absl::StrFormat("traceanalyze: start and stop capture with kill -USR1 %d\n",
                                   getpid());
    };
    child.on_user_signal = [&] { capture_switch.Toggle(); };
  }
  LaunchResult result = {.end = RunChild(child)};
  FinishRecording(launch.folder, result);
  return result;
}

Error WhyNothingWasRecorded(const std::string& program) {
  if (const std::optional<Error> problem = ProbeDriver().problem) return *problem;
  return {ExitCode::kLauncherFailed, program + " did not use CUDA",
          "If it starts CUDA in a container, on another host, or with a cleared environment, run "
          "traceanalyze there."};
}

}  // namespace traceanalyze
