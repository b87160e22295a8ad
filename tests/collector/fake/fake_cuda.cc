#include "collector/fake/fake_cuda.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "collector/cupti/cupti.h"
#include "collector/system/clock.h"

namespace traceanalyze::fake {
namespace {

using collector::Cupti;

// A function's callback id is its position.
constexpr std::string_view kFunctions[] = {
    "",
    "cudaDeviceReset_v3020",
    "cudaDeviceSynchronize_v3020",
    "cudaEventDestroy_v3020",
    "cudaEventQuery_v3020",
    "cudaEventRecord_v3020",
    "cudaGetDevice_v3020",
    "cudaLaunchHostFunc_v10000",
    "cudaLaunchKernel_v7000",
    "cudaMemcpy2DAsync_v3020",
    "cudaMemcpy3D_v3020",
    "cudaMemcpyAsync_v3020",
    "cudaProfilerStart_v4000",
    "cudaProfilerStop_v4000",
    "cudaStreamSynchronize_ptsz_v7000",
    "cudaStreamSynchronize_v3020",
    "cudaStreamWaitEvent_v3020",
    "cuMemcpyHtoDAsync_v2",
    "cuCtxRecordEvent",
    "cuCtxSynchronize_v2",
    "cuCtxWaitEvent",
    "cuGraphAddEventRecordNode",
    "cuGraphAddNode",
    "cuGreenCtxRecordEvent",
    "cuMemcpyDtoHAsync_v2",
    "cuMemcpyDtoH_v2",
    "cuMemcpyAsync",
    "cuMemcpyBatchAsync_v2",
    "cudaEventSynchronize_v3020",
    "cudaFree_v3020",
    "cudaMalloc_v3020",
    "cudaGraphLaunch_v10000",
    "cuGraphInstantiateWithFlags",
    "cuGraphLaunch",
    "cuLaunchKernel",
    "cuGraphNodeSetEnabled",
};
constexpr size_t kRecordStride = 512;

CUpti_CallbackDomain DomainOf(std::string_view name) {
  return name.starts_with("cuda") ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
}

struct Buffer {
  uint8_t* bytes = nullptr;
  size_t size = 0;
  size_t used = 0;
  bool finished = true;
};

struct State {
  std::recursive_mutex mutex;  // Held while calling back about buffers, as CUPTI's is.
  pid_t subscriber_pid = 0;
  std::atomic<CUpti_CallbackFunc> callback = nullptr;
  std::array<std::array<std::atomic<bool>, 64>, 8> watched = {};
  std::atomic<uint32_t> correlation = 0;
  std::set<CUpti_ActivityKind> kinds;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::vector<Buffer> buffers;
  size_t dropped = 0;
  bool has_graph = false;
  std::atomic<int> graph_launches = 0;  // In progress.
};
State& state = *new State;
thread_local uint32_t outer_correlation = 0;

uint32_t Version() {
  const char* version = std::getenv("FAKE_CUPTI_VERSION");
  return version != nullptr ? std::strtoul(version, nullptr, 10) : Cupti::k13_0_1;
}

void Forbid(bool violated, const char* what) {
  if (!violated) return;
  std::fprintf(stderr, "CUPTI misused: %s\n", what);
  std::abort();
}

// Gives other threads time to overtake the one that is setting CUPTI up.
void Dawdle(useconds_t microseconds) {
  if (std::getenv("FAKE_SLOW") != nullptr) usleep(microseconds);
}

void Deliver(bool forced) {
  for (const Buffer& buffer : std::exchange(state.buffers, {})) {
    if (buffer.finished || forced) {
      state.complete(nullptr, 0, buffer.bytes, buffer.size, buffer.used);
    } else {
      state.buffers.push_back(buffer);
    }
  }
}

void DescribeMachine() {
  collector::CuptiDevice device = {.kind = CUPTI_ACTIVITY_KIND_DEVICE,
                                   .numThreadsPerWarp = 32,
                                   .numMemcpyEngines = 3,
                                   .numMultiprocessors = 132,
                                   .maxWarpsPerMultiprocessor = 64,
                                   .computeCapabilityMajor = 9,
                                   .name = "Fake GPU",
                                   .isCudaVisible = 1};
  std::memset(&device.uuid, 0xAB, sizeof(device.uuid));
  Emit(device);
  Emit(collector::CuptiContext{
      .kind = CUPTI_ACTIVITY_KIND_CONTEXT, .contextId = kContext, .nullStreamId = kLegacyStream});
}

}  // namespace

uint64_t Now() { return collector::ReadClock(); }

void Call(std::string_view name, const void* arguments, const std::function<void(uint32_t)>& work,
          uint32_t result) {
  const auto id = static_cast<uint32_t>(std::ranges::find(kFunctions, name) - kFunctions);
  Forbid(id == std::size(kFunctions), "no such function");
  const std::atomic<bool>& watched = state.watched[DomainOf(name)][id];
  CUpti_CallbackData data = {.callbackSite = CUPTI_API_ENTER,
                             .functionName = name.data(),
                             .functionParams = arguments,
                             .functionReturnValue = &result,
                             .context = HandleOf<CUcontext>(kContext),
                             .contextUid = kContext,
                             .correlationId = outer_correlation};
  if (data.correlationId == 0) data.correlationId = ++state.correlation;
  const bool was_watched = watched;
  if (was_watched) state.callback.load()(nullptr, DomainOf(name), id, &data);
  const uint32_t before = std::exchange(outer_correlation, data.correlationId);
  state.graph_launches += int{name == "cuGraphLaunch"};
  if (work) work(data.correlationId);
  state.graph_launches -= int{name == "cuGraphLaunch"};
  // CUPTI never learns that such a call has ended, and takes all later ones to be inside it.
  if (!was_watched || watched) outer_correlation = before;
  data.callbackSite = CUPTI_API_EXIT;
  if (watched) state.callback.load()(nullptr, DomainOf(name), id, &data);
}

void Resource(CUpti_CallbackId id, void* descriptor) {
  const CUpti_ResourceData data = {.resourceDescriptor = descriptor};
  if (!state.watched[CUPTI_CB_DOMAIN_RESOURCE][id]) return;
  state.callback.load()(nullptr, CUPTI_CB_DOMAIN_RESOURCE, id, &data);
}

void EmitBytes(const void* record, size_t bytes, bool finished) {
  const std::lock_guard lock(state.mutex);
  if (!state.kinds.contains(static_cast<const CUpti_Activity*>(record)->kind)) return;
  if (state.buffers.empty() || state.buffers.back().used == state.buffers.back().size) {
    Deliver(/*forced=*/false);
    Buffer buffer;
    size_t max_records = 0;
    state.request(&buffer.bytes, &buffer.size, &max_records);
    if (buffer.bytes == nullptr) {
      Forbid(Version() < Cupti::k12_9, "a buffer was refused");
      ++state.dropped;
      return;
    }
    state.buffers.push_back(buffer);
  }
  Buffer& buffer = state.buffers.back();
  Forbid(buffer.bytes[buffer.used] != 0, "a buffer was not zeroed");
  std::memcpy(buffer.bytes + buffer.used, record, std::min(bytes, kRecordStride));
  buffer.used += kRecordStride;
  buffer.finished = buffer.finished && finished;
}

void MakeGraphNode(uint64_t id, CUgraphNodeType type, uint64_t original) {
  CUpti_GraphData starting = {.nodeType = type};
  CUpti_GraphData made = {.node = HandleOf<CUgraphNode>(id),
                          .originalNode = HandleOf<CUgraphNode>(original)};
  Resource(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATE_STARTING, &starting);
  Resource(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, &made);
  if (original != 0) Resource(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, &made);
}

void MakeExecutableGraph() {
  Resource(CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATE_STARTING);
  const std::lock_guard lock(state.mutex);
  state.has_graph = true;
}

bool TimesWholeGraphs() {
  const std::lock_guard lock(state.mutex);
  return state.kinds.contains(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
}

void TakeOverBuffers() {
  cuptiActivityRegisterCallbacks(
      [](uint8_t** buffer, size_t* size, size_t*) { *buffer = new uint8_t[*size = 1 << 16](); },
      [](CUcontext, uint32_t, uint8_t*, size_t, size_t) {});
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

// The functions of the real libraries, which their headers declare with C linkage.
extern "C" {

CUresult cuInit(unsigned) {
  static const CUresult result = [] {
    const char* tool = std::getenv("CUDA_INJECTION64_PATH");
    if (void* library = tool != nullptr ? dlopen(tool, RTLD_NOW) : nullptr) {
      reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
    }
    if (std::getenv("FAKE_NO_GPU") != nullptr) return CUDA_ERROR_NO_DEVICE;
    Resource(CUPTI_CBID_RESOURCE_CU_INIT_FINISHED);
    DescribeMachine();
    return CUDA_SUCCESS;
  }();
  return result;
}

CUresult cuDeviceGetCount(int* count) {
  *count = 1;
  return CUDA_SUCCESS;
}

CUptiResult cuptiGetVersion(uint32_t* version) {
  *version = Version();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t* timestamp) {
  *timestamp = Now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext, CUstream stream, uint8_t per_thread, uint32_t* id) {
  const uint32_t default_stream = per_thread != 0 ? kPerThreadStream : kLegacyStream;
  *id = stream == nullptr ? default_stream : reinterpret_cast<uintptr_t>(stream) / 16;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetContextId(CUcontext context, uint32_t* id) {
  *id = reinterpret_cast<uintptr_t>(context);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t* id) {
  *id = reinterpret_cast<uintptr_t>(node);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc callback, void*) {
  if (std::getenv("FAKE_SUBSCRIBED") != nullptr) {
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  }
  Dawdle(50'000);
  state.subscriber_pid = getpid();
  state.callback = callback;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  state.watched.at(domain).at(id) = enable != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char** name) {
  if (id >= std::size(kFunctions) || DomainOf(kFunctions[id]) != domain) {
    return CUPTI_ERROR_INVALID_PARAMETER;
  }
  *name = kFunctions[id].data();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  const std::lock_guard lock(state.mutex);
  state.request = request;
  state.complete = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  Forbid(kind == CUPTI_ACTIVITY_KIND_KERNEL, "this kind serializes kernels");
  Forbid(kind == CUPTI_ACTIVITY_KIND_CUDA_EVENT || kind == CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
         "this kind can create dependencies");
  Dawdle(200);
  const std::lock_guard lock(state.mutex);
  Forbid(kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE && state.has_graph,
         "an existing graph crashes at its next launch");
  Forbid((kind == CUPTI_ACTIVITY_KIND_MEMCPY || kind == CUPTI_ACTIVITY_KIND_MEMSET) &&
             !state.kinds.contains(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL),
         "a thread that is in a launch loses all its later kernels");
  state.kinds.insert(kind);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableAndDump(CUpti_ActivityKind kind) {
  cuptiActivityEnable(kind);
  DescribeMachine();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  Forbid(kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && Version() < Cupti::k13_0_1,
         "disabling kernels can deadlock");
  Forbid(kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE && state.graph_launches > 0,
         "a launch in progress corrupts memory");
  const std::lock_guard lock(state.mutex);
  state.kinds.erase(kind);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  Forbid(getpid() != state.subscriber_pid, "flushing in a forked child hangs");
  const std::lock_guard lock(state.mutex);
  Deliver(flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t used, CUpti_Activity** record) {
  uint8_t* next = *record == nullptr ? buffer : reinterpret_cast<uint8_t*>(*record) + kRecordStride;
  if (next >= buffer + used) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t* dropped) {
  const std::lock_guard lock(state.mutex);
  *dropped = std::exchange(state.dropped, 0);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult, const char**) { return CUPTI_ERROR_UNKNOWN; }

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType) { return CUPTI_SUCCESS; }

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute, size_t*, void*) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig*,
                                                       uint32_t) {
  return CUPTI_SUCCESS;
}

}  // extern "C"

}  // namespace traceanalyze::fake
