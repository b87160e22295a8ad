#pragma once

#include <atomic>
#include <ctime>
#include <optional>
#include <string>

#include "collector/calls/call_recorder.h"
#include "collector/cupti/activity_translator.h"
#include "collector/cupti/buffer_pool.h"
#include "collector/cupti/cupti.h"
#include "collector/cupti/graph_timing.h"
#include "collector/cupti/launch_leak.h"
#include "collector/cupti/other_clients.h"
#include "collector/output/journal.h"
#include "collector/settings.h"
#include "collector/windows/window_history.h"

namespace traceanalyze::collector {

// The process's one subscription to CUPTI, which turns all that CUPTI reports into the journal's
// records. CUPTI is never finalized, so this must never be destroyed. Thread-safe.
class CuptiSession {
 public:
  class Listener {
   public:
    virtual void OnProfilerCall(bool start) = 0;
    virtual void OnFailure(const char* reason) noexcept = 0;

   protected:
    ~Listener() = default;
  };

  CuptiSession(const Cupti& cupti, const Settings& settings, Journal& journal, Listener& listener);

  // Begins to follow devices, streams and graphs, whose descriptions every later window needs.
  // Throws std::runtime_error with a message for the user.
  void Subscribe(bool driver_is_running);

  // For one thread at a time.
  void SetCapturing(bool on);

  // The program uses NCCL, whose kernels must not be hidden inside a graph.
  void OnCollective() { graph_timing_.RequireNodes(); }

  // Takes the records of finished work. Never from a buffer or resource callback.
  void Flush();
  // Takes all records. Work still running is lost, so this is only for the process's end.
  void FlushForGood();

  // The name of another client that has interfered with CUPTI, once one has.
  std::optional<std::string> FindOtherClient() const;

  // See LaunchLeak. For one thread at a time.
  std::optional<std::string> TakeLeakWarning() { return leak_.TakeWarning(); }

  // For a forked child, where CUPTI's state is the parent's: ignores every callback from now on.
  static void Disown();

  clockid_t clock() const { return clock_; }

 private:
  template <typename Work>
  static void FromCallback(Work work) noexcept;
  void RegisterBufferCallbacks();
  void WatchCalls(bool on);
  void FollowMigrations();
  void OnApiCallback(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                     const CUpti_CallbackData& data);
  void FollowLeak(ApiRole driver_call);
  void OnResourceCallback(CUpti_CallbackId id, const CUpti_ResourceData& data);
  void OnGraphCallback(CUpti_CallbackId id, const CUpti_GraphData& graph);
  void OnBufferFilled(uint8_t* buffer, size_t used_bytes);
  void OnDriverRunning();

  const Cupti cupti_;
  const clockid_t clock_;
  Journal& journal_;
  Listener& listener_;
  const bool has_windows_;
  const bool wants_graph_nodes_;
  const TorchProfiler torch_profiler_;
  WindowHistory windows_;
  GraphTiming graph_timing_{cupti_, journal_};
  LaunchLeak leak_{cupti_};
  CallRecorder calls_;
  ActivityTranslator activities_;
  BufferPool buffers_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::atomic<bool> capturing_ = false;
  std::atomic<bool> takes_calls_ = false;
  std::atomic<bool> has_enabled_calls_ = false;
  std::atomic<bool> awaits_graph_launch_ = false;  // The first since a window closed.
  std::atomic<bool> driver_is_running_ = false;
  std::atomic<bool> follows_migrations_ = false;
  std::atomic<uint64_t> buffers_returned_ = 0;
  std::atomic<bool> saw_other_client_ = false;
};

}  // namespace traceanalyze::collector
