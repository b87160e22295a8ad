#pragma once

#include <cstdint>
#include <ctime>
#include <optional>

#include "base/time.h"
#include "collector/host/cpu_samples.h"
#include "collector/host/native_frames.h"
#include "collector/host/python_scene.h"
#include "collector/host/sample_writer.h"
#include "collector/host/sampling_pace.h"
#include "collector/host/stack_copy.h"
#include "collector/host/thread_probe.h"
#include "collector/host/thread_roster.h"
#include "collector/output/journal.h"
#include "format/host_records.h"

namespace traceanalyze::collector {

// What the looks at all threads share.
struct LookContext {
  clockid_t clock;
  EventLog& log;
  PythonScene& python;
  const StackTable* stacks = nullptr;  // Null if samples have no frames.
  NativeFrames* native = nullptr;      // Null if no native frames can be had.
  bool keeps_files_open = false;
  bool has_cpu_samples = false;
  // A sandbox may count CPU time in coarse steps, between which a thread seems not to run.
  bool has_exact_cpu_time = false;
  uint64_t freed_pages = 0;  // The process's, so far.
  SamplingPace pace;
  std::optional<Nanos> latest_cpu_sample;  // When it was taken, of those that this round has read.
  StackCopy stack;
};

// Turns looks at one thread into its samples.
class WatchedThread {
 public:
  enum class Outcome { kGlanced, kExamined, kEnded };

  WatchedThread(ThreadRoster::Thread thread, LookContext& context);

  pid_t id() const { return thread_.id; }

  // A thread that has not run since it was seen to wait mostly gets only a glance, which is one
  // system call. Any other is left alone unless `may_examine`.
  Outcome Look(bool may_examine);

  // Writes what it holds. The next look only starts to measure again.
  void Pause();

 private:
  // What the last examination found.
  struct Reading {
    Nanos time = 0;  // On the monotonic clock.
    Nanos cpu_time = 0;
    uint64_t page_faults = 0;
    uint64_t freed_pages = 0;
    IoTotals io;
  };

  // Since the last examination.
  struct Progress {
    Nanos now = 0;
    Nanos elapsed = 0;
    Nanos ran = 0;
  };

  bool IsStillWaiting(Nanos cpu_time);
  bool IsForgotten(StackId stack) const;
  void LengthenWait();
  void Examine(ThreadStatus status, Reading& reading, const Reading& last);
  void NotePython(format::HostSampleRecord& sample);
  void NoteGilHolder(format::HostSampleRecord& sample);
  void NoteBlocked(const KernelEntry& entry, Nanos cpu_time, format::HostSampleRecord& sample);
  void NoteRunning(const Progress& progress, format::HostSampleRecord& sample);
  void NoteIo(Reading& reading, const Reading& last);

  const ThreadRoster::Thread thread_;
  LookContext& context_;
  ThreadProbe probe_;
  std::optional<CpuSamples> cpu_samples_;  // From when it is first seen to run.
  Nanos cpu_sample_period_ = 0;
  SampleWriter writer_;

  std::optional<Reading> last_;
  uint64_t glances_ = 0;  // Since it last ran.
  Nanos unsampled_cpu_time_ = 0;
  StackId last_running_stack_ = kNoStack;
  PythonPlace python_place_;
  NativeFrames::Python python_frames_ = NativeFrames::Python::kNone;
};

}  // namespace traceanalyze::collector
