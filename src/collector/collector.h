#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <ctime>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/calls/thread_state.h"
#include "collector/cupti/cupti_session.h"
#include "collector/output/background_thread.h"
#include "collector/output/journal.h"
#include "collector/output/recording_output.h"
#include "collector/settings.h"
#include "collector/system/shared_update.h"
#include "collector/windows/capture_window.h"
#include "trace/nccl_payloads.h"

namespace traceanalyze::collector {

// The life of a process's recording. Until Start, it touches neither CUPTI nor the disk, so a
// process that never uses CUDA leaves nothing and may fork freely. Thread-safe; never destroyed,
// since the program may call CUDA until its last moment.
class Collector final : private CuptiSession::Listener {
 public:
  // The process's own. Null in a child forked after Start, where CUDA cannot be used.
  static Collector* Get();
  // The same while it captures, and otherwise null. This makes none.
  static Collector* IfCapturing();

  // Acts once. A failure is reported on standard error, and leaves the program to run unrecorded.
  void Start(bool driver_is_running);
  // Another thread may be in Start, which cannot wait itself: the driver calls it, under a lock.
  void AwaitStart();
  // Throws std::runtime_error with the reason if nothing is being recorded.
  void RequireRecording();
  // Tells one capture window from another. Zero between them.
  uint64_t window_number() const { return capturing_ ? windows_opened_ + 1 : 0; }
  Nanos Now() const;  // On the records' clock.

  // Each returns an id for EndRange. A region is a range that the public API also captures, and
  // must follow AwaitStart. A range that opens the window returns once capture is on.
  uint64_t StartRange(std::string_view name);
  uint64_t StartRegion(std::string_view name);
  uint64_t StartAllowance(std::string_view rule, std::string_view reason);
  void EndRange(uint64_t id);

  void MarkStep();

  void AddCollective(std::string_view operation, const NcclCall& call);

  ThreadState& current_thread() { return CurrentThread(journal_); }

  // Puts the records of all finished work on disk, and returns the files' paths. Throws as
  // RequireRecording does.
  std::vector<std::string> Checkpoint();

  void OnFailure(const char* reason) noexcept override;

 private:
  explicit Collector(Settings settings);

  void Begin(bool driver_is_running);
  void DefineProcess(const Cupti& cupti);
  uint64_t OpenRange(std::string_view name, bool opens_window, uint64_t allowed_rule = 0);
  uint64_t RangeTime(ThreadState& thread) const;
  void OnProfilerCall(bool start) override;
  void AwaitCapturing();
  void UpdateCapturing() noexcept;
  void PollSwitch();

  // These run on the background thread.
  bool Tick() noexcept;
  void LookForTrouble();
  void Write(bool exiting);

  const Settings settings_;
  Journal journal_;
  CaptureWindow window_;
  std::atomic<clockid_t> clock_ = CLOCK_REALTIME;
  std::atomic<uint64_t> ranges_ = 0;
  size_t range_name_bytes_ = SIZE_MAX;  // What their names may still add to the journal's strings.
  std::atomic<uint64_t> windows_opened_ = 0;

  std::atomic<bool> start_claimed_ = false;
  std::mutex start_mutex_;
  std::condition_variable start_ended_;
  bool start_is_over_ = false;  // Whether or not it succeeded.
  std::optional<RecordingOutput> file_;
  std::optional<CuptiSession> session_;
  std::optional<BackgroundThread> background_;
  std::atomic<bool> running_ = false;  // The three above are ready.

  SharedUpdate update_{[this] { UpdateCapturing(); }};
  std::atomic<bool> capturing_ = false;
  std::atomic<bool> may_end_with_pause_ = false;  // The file.
  std::atomic<bool> flush_wanted_ = false;
  std::atomic<bool> exiting_ = false;
  std::atomic<bool> failed_ = false;
  std::mutex failure_mutex_;
  std::string failure_;
  std::mutex paths_mutex_;
  std::vector<std::string> paths_;  // As of the last write.

  // The background thread's own.
  uint64_t ticks_ = 0;
  bool other_client_reported_ = false;
  bool ends_with_pause_ = false;
  Nanos clock_offset_ = 0;
};

}  // namespace traceanalyze::collector
