#include "collector/cupti/cupti_session.h"

#include <array>
#include <cerrno>
#include <stdexcept>

#include "collector/system/clock.h"

namespace traceanalyze::collector {
namespace {

// CUPTI's buffer callbacks take no argument that could carry this.
std::atomic<CuptiSession*> subscribed_session = nullptr;

// Whether CUPTI's timestamps come from `clock`.
bool UsesClock(const Cupti& cupti, clockid_t clock) {
  const Nanos before = ReadClock(clock);
  uint64_t timestamp = 0;
  if (cupti.get_timestamp(&timestamp) != CUPTI_SUCCESS) return clock == CLOCK_REALTIME;
  return Interval{before - kSecond, ReadClock(clock) + kSecond}.Contains(timestamp);
}

}  // namespace

// No exception may reach CUPTI, and the program must find errno as it left it.
template <typename Work>
void CuptiSession::FromCallback(Work work) noexcept {
  CuptiSession* session = subscribed_session.load(std::memory_order_acquire);
  if (session == nullptr) return;
  const int program_errno = errno;
  try {
    work(*session);
  } catch (const std::exception& failure) {
    session->listener_.OnFailure(failure.what());
  }
  errno = program_errno;
}

CuptiSession::CuptiSession(const Cupti& cupti, const Settings& settings, Journal& journal,
                           Listener& listener)
    : cupti_(cupti),
      clock_(UsesClock(cupti, CLOCK_MONOTONIC_RAW) ? CLOCK_MONOTONIC_RAW : CLOCK_REALTIME),  // WSL.
      journal_(journal),
      listener_(listener),
      has_windows_(!settings.window.WholeRun()),
      wants_graph_nodes_(settings.graph_nodes || settings.deep),
      calls_(cupti_, journal, settings, clock_),
      activities_(cupti_, journal, has_windows_ ? &windows_ : nullptr) {}

void CuptiSession::Disown() { subscribed_session = nullptr; }

void CuptiSession::Subscribe(bool driver_is_running) {
  const auto on_callback = [](void*, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                              const void* data) noexcept {
    FromCallback([&](CuptiSession& session) {
      if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
        session.OnResourceCallback(id, *static_cast<const CUpti_ResourceData*>(data));
      } else if (domain == CUPTI_CB_DOMAIN_RUNTIME_API || domain == CUPTI_CB_DOMAIN_DRIVER_API) {
        session.OnApiCallback(domain, id, *static_cast<const CUpti_CallbackData*>(data));
      }
    });
  };
  const CUptiResult result = cupti_.subscribe(&subscriber_, on_callback, nullptr);
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw std::runtime_error("CUPTI is in use by " + NameOfOtherClient() +
                             ", and serves one tool at a time. Run the program without it.");
  }
  cupti_.Require(result, "start");
  subscribed_session = this;

  cupti_.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
  uint8_t zeroed = 1;
  size_t size = sizeof(zeroed);
  cupti_.set_attribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &zeroed);
  RegisterBufferCallbacks();
  if (!driver_is_running && !wants_graph_nodes_) graph_timing_.AllowWholeGraphs(subscriber_);

  for (const auto kind :
       {CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONTEXT, CUPTI_ACTIVITY_KIND_STREAM}) {
    cupti_.Require(driver_is_running ? cupti_.enable_and_dump(kind) : cupti_.enable(kind),
                   "follow devices and streams");
  }
  for (const auto id :
       {CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATE_STARTING,
        CUPTI_CBID_RESOURCE_GRAPHNODE_CREATE_STARTING, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED,
        CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_CREATED,
        CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_DESTROY_STARTING}) {
    cupti_.enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, id);
  }
  for (const CallRecorder::Watched& watched : calls_.watched()) {
    if (!watched.function.FollowsWindows()) {
      cupti_.enable_callback(1, subscriber_, watched.domain, watched.id);
    }
  }
  if (driver_is_running) OnDriverRunning();
}

void CuptiSession::RegisterBufferCallbacks() {
  const auto lend = [](uint8_t** buffer, size_t* size, size_t* max_records) noexcept {
    *buffer = nullptr;
    FromCallback([&](CuptiSession& session) {
      // A refusal crashes CUPTI before 12.9.
      *buffer = session.buffers_.Lend(/*may_refuse=*/session.cupti_.version >= Cupti::k12_9);
    });
    *size = *buffer != nullptr ? BufferPool::kBufferBytes : 0;
    *max_records = 0;
  };
  const auto take_back = [](CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used) noexcept {
    FromCallback([&](CuptiSession& session) { session.OnBufferFilled(buffer, used); });
  };
  cupti_.Require(cupti_.register_buffer_callbacks(lend, take_back), "take buffers");
}

void CuptiSession::OnDriverRunning() {
  if (driver_is_running_.exchange(true)) return;
  FollowMigrations();
}

// From the first window on. Disabling this kind would stall the caller for two seconds.
void CuptiSession::FollowMigrations() {
  if (!driver_is_running_ || !capturing_ || follows_migrations_.exchange(true)) return;
  std::array<CUpti_ActivityUnifiedMemoryCounterConfig, 2> counters = {};
  counters[0].kind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD;
  counters[1].kind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH;
  for (auto& counter : counters) {
    counter.scope = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES;
    counter.enable = 1;
  }
  if (cupti_.configure_migrations(counters.data(), counters.size()) != CUPTI_SUCCESS ||
      cupti_.enable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER) != CUPTI_SUCCESS) {
    journal_.Remark("CUPTI cannot trace managed memory here, so no migrations are shown.");
  }
}

// Calls are watched only while their operations are, so that a launch without its kernel means a
// lost record.
void CuptiSession::SetCapturing(bool on) {
  constexpr CUpti_ActivityKind kOtherKinds[] = {
      CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET,
      CUPTI_ACTIVITY_KIND_OVERHEAD};
  if (capturing_.exchange(on) == on) return;
  if (on) {
    FollowMigrations();
    awaits_graph_launch_ = false;
    windows_.Open(ReadClock(clock_));
    // Kernels come first. While copies are traced and kernels are not, CUPTI misses the end of a
    // launch that is in progress, and then takes that thread's later launches to be part of it.
    cupti_.Require(cupti_.enable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), "trace the GPU");
    for (const auto kind : kOtherKinds) cupti_.Require(cupti_.enable(kind), "trace the GPU");
    calls_.OnWindowOpening();
    WatchCalls(true);
    return;
  }
  awaits_graph_launch_ = true;
  WatchCalls(false);
  calls_.OnWindowClosed();
  windows_.Close(ReadClock(clock_));
  for (const auto kind : kOtherKinds) cupti_.disable(kind);
  if (cupti_.CanDisableKernels()) cupti_.disable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

// A callback stays enabled once it has been. If a thread were inside its function as it was
// disabled, CUPTI would give all of that thread's later calls the same correlation id.
void CuptiSession::WatchCalls(bool on) {
  takes_calls_ = on;
  if (!on || has_enabled_calls_.exchange(true)) return;
  for (const CallRecorder::Watched& watched : calls_.watched()) {
    if (!watched.function.FollowsWindows()) continue;
    cupti_.enable_callback(1, subscriber_, watched.domain, watched.id);
  }
}

void CuptiSession::OnApiCallback(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const CUpti_CallbackData& data) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) graph_timing_.OnDriverCall(id, data.callbackSite);
  const CallRecorder::Watched* watched = calls_.Find(domain, id);
  if (watched == nullptr) return;
  const bool entering = data.callbackSite == CUPTI_API_ENTER;
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API && entering) FollowLeak(watched->function.role);
  if (!takes_calls_ && watched->function.FollowsWindows()) {
    if (watched->function.role == ApiRole::kGraphLaunch && entering && awaits_graph_launch_) {
      const Nanos now = ReadClock(clock_);  // First, so that it is before the next window's start.
      if (awaits_graph_launch_.exchange(false)) windows_.NoteUnseenGraphLaunch(now);
    }
    return;
  }
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API && calls_.IsRuntimesOwn(data)) return;
  switch (watched->function.role) {
    case ApiRole::kProfilerStart:
    case ApiRole::kProfilerStop:
      if (!entering) listener_.OnProfilerCall(watched->function.role == ApiRole::kProfilerStart);
      break;
    case ApiRole::kTeardown:
      if (entering) Flush();
      calls_.OnUnseenCalls();
      break;
    case ApiRole::kPointerQuery:
      if (entering) calls_.OnPointerQuery(data);
      break;
    case ApiRole::kWait:
      // torch.profiler waits for the device as it stops.
      if (entering && torch_profiler_.IsOnInThisThread()) saw_other_client_ = true;
      calls_.OnCallback(*watched, data);
      break;
    default:
      // These are the calls whose work CUPTI also times between windows.
      if (entering && has_windows_ &&
          (watched->function.role == ApiRole::kGraphLaunch || !cupti_.CanDisableKernels())) {
        windows_.NoteCall(data.correlationId);
      }
      calls_.OnCallback(*watched, data);
  }
}

// Every launch of the runtime's makes one of the driver's.
void CuptiSession::FollowLeak(ApiRole driver_call) {
  if (driver_call == ApiRole::kLaunch) {
    leak_.OnKernelLaunch();
  } else if (driver_call == ApiRole::kGraphLaunch && graph_timing_.times_whole_graphs()) {
    leak_.OnGraphUsed();
  }
}

void CuptiSession::OnResourceCallback(CUpti_CallbackId id, const CUpti_ResourceData& data) {
  if (id == CUPTI_CBID_RESOURCE_CU_INIT_FINISHED) {
    OnDriverRunning();
  } else if (id == CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING) {
    calls_.OnStreamDestroyed();
  } else if (id == CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATE_STARTING) {
    graph_timing_.OnNewExecutable();
    leak_.OnGraphUsed();
  } else if (data.resourceDescriptor != nullptr) {
    OnGraphCallback(id, *static_cast<const CUpti_GraphData*>(data.resourceDescriptor));
  }
}

void CuptiSession::OnGraphCallback(CUpti_CallbackId id, const CUpti_GraphData& graph) {
  const auto id_of = [&](CUgraphNode node) {
    uint64_t node_id = 0;
    if (node != nullptr) cupti_.get_graph_node_id(node, &node_id);
    return node_id;
  };
  // Only the first of a node's callbacks gives its type. The later ones say that it is a kernel.
  static thread_local CUgraphNodeType type = {};
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATE_STARTING) {
    type = graph.nodeType;
    graph_timing_.OnNewNode(type);
  } else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) {
    calls_.OnGraphNodeCreated(id_of(graph.node), type);
  } else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) {
    journal_.Define(format::GraphNodeRecord{
        .id = id_of(graph.node), .cloned_from = id_of(graph.originalNode), .type = type});
  } else {
    const bool removed = id == CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_DESTROY_STARTING;
    journal_.Define(format::GraphEdgeRecord{id_of(graph.dependency), id_of(graph.node), removed});
  }
}

void CuptiSession::OnBufferFilled(uint8_t* buffer, size_t used_bytes) {
  if (!buffers_.IsLent(buffer)) {
    if (buffer != nullptr) saw_other_client_ = true;
    return;
  }
  activities_.Translate(buffer, used_bytes);
  buffers_.TakeBack(buffer, used_bytes);
  ++buffers_returned_;
}

void CuptiSession::Flush() {
  if (!driver_is_running_) return;
  cupti_.flush_all(0);
  activities_.CountDropped();
}

void CuptiSession::FlushForGood() {
  WatchCalls(false);  // Other threads may go on launching.
  calls_.OnRecordingEnds();
  const uint64_t all_lent = buffers_returned_ + buffers_.lent();
  // Another client may have replaced the callbacks with its own, and be gone by now.
  RegisterBufferCallbacks();
  cupti_.flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  activities_.CountDropped();
  if (buffers_returned_ < all_lent) saw_other_client_ = true;
}

std::optional<std::string> CuptiSession::FindOtherClient() const {
  if (saw_other_client_ || activities_.saw_foreign_kind() || !UsesClock(cupti_, clock_))
    return NameOfOtherClient();
  return {};
}

}  // namespace traceanalyze::collector
