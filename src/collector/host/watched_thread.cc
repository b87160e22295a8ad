#include "collector/host/watched_thread.h"

#include <algorithm>
#include <utility>

#include "collector/host/blocked_state.h"
#include "collector/system/clock.h"

namespace traceanalyze::collector {
namespace {

// A little shorter than the time between looks, so that each look at a busy thread finds a sample.
Nanos CpuSamplePeriod(const SamplingPace& pace) { return pace.period() - kSamplingPeriod / 20; }

}  // namespace

WatchedThread::WatchedThread(ThreadRoster::Thread thread, LookContext& context)
    : thread_(thread),
      context_(context),
      probe_(thread.id, context.keeps_files_open),
      writer_(context.log) {}

WatchedThread::Outcome WatchedThread::Look(bool may_examine) {
  const std::optional<Nanos> cpu_time = probe_.CpuTime();
  if (!cpu_time) return Outcome::kEnded;
  if (IsStillWaiting(*cpu_time)) {
    LengthenWait();
    return Outcome::kGlanced;
  }
  if (!may_examine) return Outcome::kGlanced;

  const std::optional<ThreadStatus> status = probe_.Status();
  if (!status) return Outcome::kEnded;
  Reading reading = {.time = ReadClock(CLOCK_MONOTONIC),
                     .cpu_time = *cpu_time,
                     .page_faults = status->page_faults,
                     .freed_pages = context_.freed_pages};
  if (last_) {
    Examine(*status, reading, *last_);
  } else {
    reading.io = probe_.Io();
  }
  last_ = reading;
  return Outcome::kExamined;
}

void WatchedThread::Pause() {
  writer_.Flush();
  last_.reset();
}

// A thread that has been woken and has no core uses no CPU time either, which only its status
// tells. In a long wait, being a few looks late with that changes little.
bool WatchedThread::IsStillWaiting(Nanos cpu_time) {
  constexpr uint64_t kLongWait = 64;
  constexpr uint64_t kGlancesPerCheck = 16;
  const std::optional<format::HostSampleRecord>& wait = writer_.wait();
  if (!last_ || !wait || cpu_time != last_->cpu_time || !context_.has_exact_cpu_time ||
      IsForgotten(wait->python_stack) || IsForgotten(wait->native_stack)) {
    glances_ = 0;
    return false;
  }
  if (wait->state == SampleState::kDescheduled) return true;
  if (++glances_ > kLongWait && glances_ % kGlancesPerCheck != 0) return true;
  const std::optional<ThreadStatus> status = probe_.Status();
  return status && !status->is_runnable;
}

bool WatchedThread::IsForgotten(StackId stack) const {
  return stack != kNoStack && !context_.stacks->Knows(stack);
}

void WatchedThread::LengthenWait() {
  if (!writer_.wait()) return;
  format::HostSampleRecord sample = *writer_.wait();
  sample.start = ReadClock(context_.clock);
  sample.duration = sample.page_faults = sample.freed_pages = 0;
  if (sample.state == SampleState::kAwaitingGil) NoteGilHolder(sample);
  writer_.AddWaiting(sample, /*never_left=*/true);
  if (last_) {
    last_->time = ReadClock(CLOCK_MONOTONIC);
    last_->freed_pages = context_.freed_pages;
  }
}

void WatchedThread::Examine(ThreadStatus status, Reading& reading, const Reading& last) {
  const Progress progress = {reading.time, reading.time - last.time,
                             reading.cpu_time - last.cpu_time};
  NoteIo(reading, last);
  if (IsForgotten(last_running_stack_)) last_running_stack_ = kNoStack;

  std::optional<KernelEntry> entry;
  if (!status.is_runnable) entry = probe_.Entry();
  if (!status.is_runnable && !entry)
    status = probe_.Status().value_or(status);  // It may have woken.

  format::HostSampleRecord sample = {.start = static_cast<uint64_t>(ReadClock(context_.clock)),
                                     .page_faults = reading.page_faults - last.page_faults,
                                     .thread = static_cast<uint64_t>(thread_.id)};
  NotePython(sample);
  if (!status.is_runnable) {
    sample.state = SampleState::kBlocked;
    if (entry) NoteBlocked(*entry, reading.cpu_time, sample);
    // A thread that waits for the GIL wakes every 5 ms, for some microseconds, to ask for it.
    const Nanos allowed = sample.state == SampleState::kAwaitingGil ? 30 * kMicrosecond : 0;
    writer_.AddWaiting(sample, /*never_left=*/progress.ran <= allowed);
    return;
  }

  // Being off its core just now is not enough, since this very thread may have taken that core.
  if (context_.has_exact_cpu_time && progress.ran < progress.elapsed / 2 &&
      probe_.CpuTime() == reading.cpu_time) {
    sample.state = SampleState::kDescheduled;
    sample.native_stack = last_running_stack_;
    writer_.AddWaiting(sample, /*never_left=*/progress.ran == 0);
    return;
  }

  context_.pace.NoteRunningThread();
  sample.freed_pages = reading.freed_pages - last.freed_pages;
  NoteRunning(progress, sample);
  // Without CPU samples nothing says that it is in the kernel, but its Python call marks the start.
  const bool may_be_io = sample.state == SampleState::kInKernel ||
                         (!context_.has_cpu_samples && sample.python_stack != kNoStack);
  writer_.AddRunning(sample, may_be_io);
}

void WatchedThread::NotePython(format::HostSampleRecord& sample) {
  using Python = NativeFrames::Python;
  PythonPlace place = context_.python.PlaceOf(thread_.id);
  if (place.stack == kNoStack && thread_.is_autograd) place = context_.python.PlaceOfEmployer();
  sample.python_stack = place.stack;
  sample.instruction = place.instruction;
  const GilLook& gil = context_.python.gil();
  sample.collects_garbage = gil.collects_garbage && (gil.holder == thread_.id || gil.holder == 0) &&
                            place.stack != kNoStack;

  // A thread that has had frames and shows none was most likely read as it moved.
  const bool is_same = std::exchange(python_place_, place) == place;
  if (!is_same) last_running_stack_ = kNoStack;
  if (place.stack != kNoStack || python_frames_ != Python::kNone) {
    python_frames_ = is_same ? Python::kSteady : Python::kMoved;
  }
}

void WatchedThread::NoteGilHolder(format::HostSampleRecord& sample) {
  const GilLook& gil = context_.python.gil();
  sample.collects_garbage = gil.collects_garbage;
  sample.gil_holder_stack =
      gil.holder != thread_.id ? context_.python.StackOfGilHolder() : kNoStack;
}

void WatchedThread::NoteBlocked(const KernelEntry& entry, Nanos cpu_time,
                                format::HostSampleRecord& sample) {
  sample.state = StateOfBlocked(thread_.id, entry);
  last_running_stack_ = kNoStack;
  if (sample.state == SampleState::kAwaitingThread &&
      context_.python.IsGilFutex(entry.arguments[0])) {
    sample.state = SampleState::kAwaitingGil;
    NoteGilHolder(sample);
  } else if (context_.native != nullptr) {
    context_.stack.TakeFrom(entry.stack_pointer, entry.instruction);
    if (probe_.CpuTime() != cpu_time) return;  // It has woken, and the copy is of no one moment.
    using Python = NativeFrames::Python;
    const Python python = python_frames_ == Python::kNone ? Python::kNone : Python::kSteady;
    sample.native_stack = context_.native->Resolve(context_.stack, python).stack;
  }
}

void WatchedThread::NoteRunning(const Progress& progress, format::HostSampleRecord& sample) {
  if (!context_.has_cpu_samples) return;
  const Nanos period = CpuSamplePeriod(context_.pace);
  // The kernel's timer fires a little late.
  const Nanos overdue = period + 100 * kMicrosecond;
  // After more, the buffer may have been full, and lack samples for that reason.
  const Nanos longest_trusted_gap = 4 * context_.pace.period();

  if (std::exchange(cpu_sample_period_, period) != period) {
    cpu_samples_.emplace(thread_.id, period);
    unsampled_cpu_time_ = 0;
    return;
  }
  if (!cpu_samples_->is_open()) return;
  const std::optional<CpuSample> cpu = cpu_samples_->TakeNewest(context_.stack);
  const Nanos age = cpu ? std::max<Nanos>(0, progress.now - cpu->time) : 0;
  unsampled_cpu_time_ = cpu ? std::min(age, progress.ran) : unsampled_cpu_time_ + progress.ran;
  if (unsampled_cpu_time_ > overdue) {
    if (!cpu_samples_->sees_kernel() && progress.ran < longest_trusted_gap) {
      sample.state = SampleState::kInKernel;
      // Page faults come in long runs from one loop, where the thread is seen between them.
      if (sample.page_faults > 0) sample.native_stack = last_running_stack_;
    }
    return;
  }
  if (!cpu || age >= progress.elapsed) return;  // Any sample is from before its last wait.
  context_.latest_cpu_sample = std::max(context_.latest_cpu_sample, std::optional(cpu->time));
  // Python frames are of this moment, and those of a much earlier one would not be beneath them.
  if (age > kSamplingPeriod && python_frames_ != NativeFrames::Python::kNone) return;

  const NativePlace place = context_.native->Resolve(context_.stack, python_frames_);
  if (place.is_dropped) return;
  sample.native_stack = last_running_stack_ = place.stack;
  if (place.is_moving_memory) sample.state = SampleState::kMovingMemory;
  if (cpu->in_kernel) sample.state = SampleState::kInKernel;
  // All that the sample says is then of that moment.
  if (python_frames_ == NativeFrames::Python::kNone) sample.start -= age;
}

void WatchedThread::NoteIo(Reading& reading, const Reading& last) {
  reading.io = probe_.Io();
  const uint64_t read = reading.io.read - std::min(last.io.read, reading.io.read);
  const uint64_t written = reading.io.written - std::min(last.io.written, reading.io.written);
  writer_.ExplainByIo(std::max(read, written),
                      read > written ? SampleState::kReadingFile : SampleState::kWritingFile);
}

}  // namespace traceanalyze::collector
