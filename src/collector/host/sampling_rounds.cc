#include "collector/host/sampling_rounds.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>

#include "collector/system/clock.h"
#include "collector/system/process_memory.h"
#include "format/host_records.h"

namespace traceanalyze::collector {

SamplingRounds::SamplingRounds(Journal& journal, ThreadRoster& roster, StackCapture* stacks,
                               clockid_t clock)
    : journal_(journal),
      roster_(roster),
      log_(journal.NewLog()),
      python_(stacks),
      context_{.clock = clock, .log = *log_, .python = python_} {
  if (stacks == nullptr) return;
  context_.stacks = &stacks->table();
  native_.emplace(stacks->table());
}

void SamplingRounds::Prepare() {
  context_.keeps_files_open = LeaveProgramsDescriptors();
  memory_file_.emplace("/proc/self/statm", context_.keeps_files_open);
  const auto self = static_cast<pid_t>(syscall(SYS_gettid));
  ThreadProbe probe(self, /*keep_files_open=*/false);
  const std::optional<Nanos> before = probe.CpuTime();
  if (!before || !probe.Status()) throw std::runtime_error("/proc does not show its threads");
  context_.has_exact_cpu_time = probe.CpuTime() != before;

  const std::string lack = PrepareNativeFrames(self);
  journal_.Define(format::SamplingRecord{.period = kSamplingPeriod,
                                         .has_native_frames = context_.has_cpu_samples},
                  lack);
}

std::string SamplingRounds::PrepareNativeFrames(pid_t self) {
  if (!native_) return "call stacks were turned off";
  if (pid_t copy = 0; !TryCopyMemory(&copy, reinterpret_cast<uintptr_t>(&self), sizeof(self))) {
    return "process_vm_readv is refused";
  }
  // This one stays open. Whenever the machine has none, opening one takes tens of milliseconds.
  const CpuSamples& own = own_samples_.emplace(self, /*period=*/3600 * kSecond);
  context_.native = &*native_;
  context_.has_cpu_samples = own.is_open();
  return own.is_open() ? "" : own.Refusal();
}

void SamplingRounds::RunOne() {
  // An examination takes some 30 microseconds, so this keeps a round well within its period.
  constexpr size_t kMaxExaminations = 8;

  context_.latest_cpu_sample.reset();
  python_.BeginRound();
  FollowRoster();
  CountFreedPages();
  size_t examined = 0;
  size_t served = 0;
  for (std::unique_ptr<WatchedThread>& thread : threads_) {
    const bool may_examine = examined < kMaxExaminations;
    const WatchedThread::Outcome outcome = thread->Look(may_examine);
    served += may_examine ? 1 : 0;
    examined += outcome == WatchedThread::Outcome::kExamined ? 1 : 0;
    if (outcome == WatchedThread::Outcome::kEnded) {
      thread->Pause();
      roster_.Forget(thread->id());
      thread.reset();
    }
  }
  std::rotate(threads_.begin(), threads_.begin() + served, threads_.end());
  std::erase(threads_, nullptr);
}

// Rounds that were missed are not made up for. A relaxed one follows the kernel's next sample
// closely, so that native and Python frames are still of about one moment.
Nanos SamplingRounds::NextDue() const {
  const Nanos period = context_.pace.period();
  const Nanos from = period == kRelaxedPeriod && context_.latest_cpu_sample
                         ? *context_.latest_cpu_sample
                         : last_round_;
  return std::max(from + period, ReadClock(CLOCK_MONOTONIC) + kSamplingPeriod / 2);
}

void SamplingRounds::Pause() {
  for (const std::unique_ptr<WatchedThread>& thread : threads_) thread->Pause();
}

void SamplingRounds::Release() {
  threads_.clear();
  roster_.UnwatchAll();
}

void SamplingRounds::FollowRoster() {
  const Nanos now = ReadClock(CLOCK_MONOTONIC);
  if (python_.has_python()) roster_.NoteActive(getpid(), now);
  if (const pid_t holder = python_.gil().holder; holder > 0) roster_.NoteActive(holder, now);

  const ThreadRoster::Changes changes = roster_.Update(now);
  context_.pace.NoteCalls(changes.calls, now - std::exchange(last_round_, now));
  std::erase_if(threads_, [&](const std::unique_ptr<WatchedThread>& thread) {
    if (std::ranges::count(changes.dropped, thread->id()) == 0) return false;
    thread->Pause();
    return true;
  });
  if (changes.added) threads_.push_back(std::make_unique<WatchedThread>(*changes.added, context_));
}

void SamplingRounds::CountFreedPages() {
  if (!memory_file_) return;
  ProcFile::Buffer buffer;
  std::string_view text = memory_file_->Read(buffer);
  TakeWord(text);  // The virtual size.
  const uint64_t resident = ParseProcNumber(TakeWord(text));
  if (resident == 0) return;
  context_.freed_pages += resident_pages_ - std::min(resident, resident_pages_);
  resident_pages_ = resident;
}

}  // namespace traceanalyze::collector
