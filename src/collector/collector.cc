#include "collector/collector.h"

#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "collector/calls/thread_state.h"
#include "collector/system/clock.h"
#include "collector/system/pcie_links.h"
#include "format/environment.h"
#include "format/job.h"

namespace traceanalyze::collector {
namespace {

using format::EndRecord;

// A killed process loses the records of a tick, and CUPTI's of a flush period.
constexpr std::chrono::milliseconds kTick(100);
constexpr uint64_t kTicksPerFlush = 4;
constexpr std::chrono::seconds kLongestFlush(5);
constexpr std::chrono::seconds kLongestOpening(5);
constexpr std::chrono::seconds kLongestStart(30);

// A ring repeats its strings for good, and a program may number its ranges. This is room for some
// hundreds of names, and a quarter of what the smallest ring may repeat.
constexpr size_t kRangeNameBytesOfARing = 16 << 10;

// The low bits of a range's id, which its end needs.
constexpr uint64_t kRangeIsRecorded = 1;
constexpr uint64_t kRangeHoldsWindow = 2;
constexpr int kRangeFlagBits = 2;

std::atomic<Collector*> process_collector = nullptr;
std::atomic<bool> forked_after_start = false;

// In one write, and clear of stdio, whose locks and buffers are the program's.
void TellUser(const std::string& message) {
  std::string line = "traceanalyze: " + message;
  for (char& c : line) {
    if (static_cast<unsigned char>(c) < ' ') c = '?';
  }
  line += '\n';
  // A write that fails may raise one of these, which the program must not get.
  sigset_t raised;
  sigset_t before;
  sigemptyset(&raised);
  sigaddset(&raised, SIGPIPE);
  sigaddset(&raised, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &raised, &before);
  if (write(STDERR_FILENO, line.data(), line.size()) < 0 && (errno == EPIPE || errno == EFBIG)) {
    const timespec no_wait = {};
    sigtimedwait(&raised, nullptr, &no_wait);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

Nanos ClockOffset() { return ReadClock() - ReadClock(CLOCK_MONOTONIC); }

}  // namespace

Collector* Collector::Get() {
  Collector* existing = process_collector.load(std::memory_order_acquire);
  if (existing != nullptr || forked_after_start) return existing;

  // The parent's state may be locked by threads that the child does not have.
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] {
    const Collector* parents = process_collector.exchange(nullptr);
    if (parents != nullptr && parents->start_claimed_) forked_after_start = true;
    CuptiSession::Disown();
    ForgetCurrentThread();
  });
  auto* made = new Collector(SettingsFromEnvironment());
  if (process_collector.compare_exchange_strong(existing, made)) return made;
  delete made;
  return existing;
}

Collector* Collector::IfCapturing() {
  Collector* collector = process_collector.load(std::memory_order_acquire);
  return collector != nullptr && collector->capturing_ ? collector : nullptr;
}

Collector::Collector(Settings settings)
    : settings_(std::move(settings)), window_(settings_.window) {
  capturing_ = settings_.window.WholeRun();
  if (settings_.kept_bytes) range_name_bytes_ = kRangeNameBytesOfARing;
}

void Collector::Start(bool driver_is_running) {
  if (start_claimed_.exchange(true)) return;
  try {
    Begin(driver_is_running);
  } catch (const std::exception& failure) {
    OnFailure(failure.what());
    TellUser(std::string("not recording: ") + failure.what());
    if (file_) file_->AppendEnd(EndRecord::kNotStarted, failure.what());
  }
  const std::lock_guard lock(start_mutex_);
  start_is_over_ = true;
  start_ended_.notify_all();
}

void Collector::AwaitStart() {
  std::unique_lock lock(start_mutex_);
  start_ended_.wait_for(lock, kLongestStart, [this] { return start_is_over_; });
}

void Collector::RequireRecording() {
  if (running_ && !failed_) return;
  const std::lock_guard lock(failure_mutex_);
  throw std::runtime_error(failure_.empty() ? "the recording has not started" : failure_);
}

Nanos Collector::Now() const { return ReadClock(clock_); }

void Collector::Begin(bool driver_is_running) {
  if (settings_.is_temporary) MakeOwnFolder(settings_.folder);
  file_.emplace(settings_);
  // Before the handler that writes the last records, so that it runs after that one.
  if (settings_.is_temporary)
    std::atexit([] {
      std::error_code stays;
      if (const Collector* own = process_collector)
        std::filesystem::remove_all(own->settings_.folder, stays);
    });
  const Cupti cupti = LoadCupti();
  DefineProcess(cupti);
  // Now, so that a process that dies before the first tick leaves a file that can be read.
  if (const auto problem = file_->Append(journal_.Drain(), 0)) OnFailure(problem->c_str());
  session_.emplace(cupti, settings_, journal_, static_cast<Listener&>(*this));
  clock_ = session_->clock();
  clock_offset_ = ClockOffset();
  session_->Subscribe(driver_is_running);
  background_.emplace(kTick, [this] { return !running_ || Tick(); });
  std::atexit([] {
    Collector* collector = process_collector;  // Null in a forked child.
    if (collector == nullptr) return;
    collector->exiting_ = true;
    if (!collector->background_->RunAndWait(kLongestFlush)) {
      TellUser("the last records could not be written in time, so the recording is cut off.");
    }
  });
  PollSwitch();
  running_ = true;
  AwaitCapturing();
  if (settings_.announce) TellUser("recording into " + settings_.folder);
}

void Collector::DefineProcess(const Cupti& cupti) {
  const std::optional<format::JobPlace> place = format::PlaceInJob();
  journal_.Define(
      format::ProcessRecord{.pid = static_cast<uint64_t>(getpid()),
                            .host = journal_.Intern(format::HostName()),
                            .program = journal_.Intern(program_invocation_short_name),
                            .rank_plus_one = place ? static_cast<uint64_t>(place->rank) + 1 : 0,
                            .cupti_version = cupti.version,
                            .deep = settings_.deep,
                            .cupti_library = journal_.Intern(cupti.path)});
  for (const std::string& setting : CudaSettings()) {
    journal_.Define(format::SettingRecord{}, setting);
  }
  for (const std::string& complaint : settings_.complaints) {
    TellUser(complaint);
    journal_.Remark(complaint);
  }
  if (cupti.version >= Cupti::k13_3) {
    journal_.Remark("This CUPTI is newer than any whose records the collector was written for.");
  }
  if (!settings_.window.WholeRun() && !capturing_) {
    journal_.Define(format::WindowRecord{.time = static_cast<uint64_t>(ReadClock()), .open = 0});
  }
}

uint64_t Collector::StartRange(std::string_view name) {
  return OpenRange(name, !name.empty() && name == settings_.window.range);
}

uint64_t Collector::StartRegion(std::string_view name) {
  return OpenRange(name, settings_.window.regions);
}

uint64_t Collector::StartAllowance(std::string_view rule, std::string_view reason) {
  return OpenRange(reason, /*opens_window=*/false, journal_.Intern(rule));
}

uint64_t Collector::OpenRange(std::string_view name, bool opens_window, uint64_t allowed_rule) {
  if (opens_window) {
    window_.Enter();
    AwaitCapturing();
  }
  const uint64_t flags = opens_window ? kRangeHoldsWindow : 0;
  // The window decides, in case capture lags behind it.
  if (!capturing_ && !(opens_window && window_.IsOpen(ReadClock()))) return flags;
  ThreadState& thread = CurrentThread(journal_);
  const uint64_t number = ++ranges_;
  const format::RangeStartRecord start = {.time = RangeTime(thread),
                                          .id = number,
                                          .name = journal_.InternWithin(name, range_name_bytes_),
                                          .thread = thread.id,
                                          .allowed_rule = allowed_rule};
  thread.log->Add(start, start.name == 0 ? name : "");
  return number << kRangeFlagBits | flags | kRangeIsRecorded;
}

void Collector::EndRange(uint64_t id) {
  if ((id & kRangeIsRecorded) != 0) {
    ThreadState& thread = CurrentThread(journal_);
    thread.log->Add(format::RangeEndRecord{.time = RangeTime(thread), .id = id >> kRangeFlagBits});
  }
  if ((id & kRangeHoldsWindow) != 0) {
    window_.Leave();
    update_.Run();
  }
}

// A step is written once it has ended, so the time after the last mark is none.
void Collector::MarkStep() {
  ThreadState& thread = CurrentThread(journal_);
  const uint64_t now = RangeTime(thread);
  const uint64_t start = std::exchange(thread.last_step_mark, now);
  const uint64_t window = window_number();
  if (std::exchange(thread.window_of_step_mark, window) != window || start == 0) return;
  const uint64_t number = ++ranges_;
  thread.log->Add(format::RangeStartRecord{.time = start,
                                           .id = number,
                                           .name = journal_.Intern(format::kMarkedStep),
                                           .thread = thread.id});
  thread.log->Add(format::RangeEndRecord{.time = now, .id = number});
}

void Collector::AddCollective(std::string_view operation, const NcclCall& call) {
  if (running_) session_->OnCollective();
  if (!capturing_) return;
  const auto or_zero = [](int64_t number) {
    return static_cast<uint64_t>(std::max<int64_t>(0, number));
  };
  ThreadState& thread = CurrentThread(journal_);
  thread.log->Add(format::CollectiveRecord{.time = RangeTime(thread),
                                           .operation = journal_.Intern(operation),
                                           .peer_plus_one = or_zero(int64_t{call.peer} + 1),
                                           .communicator = call.communicator,
                                           .group_size = or_zero(call.group_size),
                                           .self_plus_one = or_zero(int64_t{call.self} + 1),
                                           .thread = thread.id});
}

// A thread that has made calls times its ranges by the same clock, so that they nest exactly.
uint64_t Collector::RangeTime(ThreadState& thread) const {
  return thread.window_number != 0 ? thread.clock.Now() : ReadClock(clock_);
}

void Collector::OnProfilerCall(bool start) {
  window_.SetProfiling(start);
  if (start) {
    AwaitCapturing();
  } else {
    update_.Run();
  }
}

// For a thread whose next call must be in the window that it has just opened.
void Collector::AwaitCapturing() {
  if (!update_.Run(kLongestOpening)) {
    journal_.Remark("A capture window was slow to open, and may lack its first calls.");
  }
  // If the program crashed now, a file that ends with a pause would pass for whole.
  if (capturing_ && may_end_with_pause_) background_->RunAndWait(kTick);
}

// Only through `update_`: no lock may be held across CUPTI's calls.
void Collector::UpdateCapturing() noexcept {
  try {
    const bool on = !failed_ && window_.IsOpen(ReadClock());
    if (running_) session_->SetCapturing(on);
    if (on && !capturing_) ++windows_opened_;
    if (capturing_.exchange(on) != on && !failed_) {
      journal_.Define(format::WindowRecord{static_cast<uint64_t>(ReadClock(clock_)), on});
    }
  } catch (const std::exception& failure) {
    OnFailure(failure.what());
  }
}

void Collector::PollSwitch() {
  const std::string& file = settings_.window.switch_file;
  if (!file.empty()) window_.SetSwitch(access(file.c_str(), F_OK) == 0);
}

std::vector<std::string> Collector::Checkpoint() {
  flush_wanted_ = true;
  if (running_) background_->RunAndWait(kLongestFlush);
  RequireRecording();
  const std::lock_guard lock(paths_mutex_);
  return paths_;
}

void Collector::OnFailure(const char* reason) noexcept {
  try {
    const std::lock_guard lock(failure_mutex_);
    if (!failed_.exchange(true)) failure_ = reason;
  } catch (const std::exception&) {
    failed_ = true;  // Out of memory, even for the reason.
  }
  if (!running_) capturing_ = false;
}

bool Collector::Tick() noexcept {
  const bool exiting = exiting_;
  try {
    if (ticks_++ == 0) DefinePcieLinks(journal_);
    if (exiting) {
      Write(/*exiting=*/false);  // In case CUPTI never returns.
      session_->FlushForGood();
    } else {
      PollSwitch();
      update_.Run();
      if (flush_wanted_.exchange(false) || ticks_ % kTicksPerFlush == 0) session_->Flush();
    }
    LookForTrouble();
    Write(exiting);
    if (!failed_) return !exiting;

    if (!exiting) update_.Run();
    const std::lock_guard lock(failure_mutex_);
    file_->AppendEnd(EndRecord::kStopped, failure_);
    TellUser("the recording has stopped, and the program goes on: " + failure_);
    return false;
  } catch (const std::exception& failure) {
    OnFailure(failure.what());
    return !exiting;
  }
}

void Collector::LookForTrouble() {
  if (!other_client_reported_) {
    if (const std::optional<std::string> client = session_->FindOtherClient()) {
      other_client_reported_ = true;
      const std::string sentence = "CUPTI serves one tool at a time, and " + *client +
                                   " asked for it too. Either tool may lack records.";
      journal_.Define(format::NoticeRecord{format::NoticeRecord::kOtherClient}, sentence);
      TellUser(sentence);
    }
  }
  if (const std::optional<std::string> warning = session_->TakeLeakWarning()) {
    journal_.Remark(*warning);
    TellUser(*warning);
  }
  const Nanos offset = ClockOffset();
  if (std::abs(offset - std::exchange(clock_offset_, offset)) > kSecond / 2 && capturing_) {
    journal_.Remark("The system's clock was set during the recording, which distorts its times.");
  }
}

void Collector::Write(bool exiting) {
  if (failed_) return;
  // A thread that opens a window is either seen by the second look, or knows to wait for the next
  // write, which then has its window's record.
  const bool was_paused = !capturing_;
  if (was_paused) may_end_with_pause_ = true;
  const std::vector<PendingChunk> chunks = journal_.Drain();
  const bool paused = was_paused && !capturing_;
  if (const std::optional<std::string> problem = file_->Append(chunks, ReadClock(clock_))) {
    OnFailure(problem->c_str());
  } else if (exiting) {
    file_->AppendEnd(EndRecord::kExit);
  } else if (!chunks.empty() || !ends_with_pause_) {
    if (paused) file_->AppendEnd(EndRecord::kPause);
    ends_with_pause_ = paused;
  }
  may_end_with_pause_ = ends_with_pause_;
  if (const std::optional<std::string> trouble = file_->TakeTrouble()) {
    TellUser("records are being dropped until they can be written again: " + *trouble);
  }
  const std::lock_guard lock(paths_mutex_);
  paths_ = file_->CurrentPaths();
}

}  // namespace traceanalyze::collector
