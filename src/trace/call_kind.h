#pragma once

#include <cstdint>

namespace traceanalyze {

// What a call does, whichever API and variant it came through.
enum class CallKind : uint8_t {
  kOther,
  kCopy,       // The synchronous forms: cudaMemcpy, cuMemcpyHtoD, ...
  kCopyAsync,  // Batches and prefetches too.
  kMemset,
  kMemsetAsync,
  kLaunch,
  kGraphLaunch,
  kHostFunction,
  kEventRecord,
  kStreamWaitEvent,
  kStreamWaitValue,  // Orders a stream by memory contents, which no trace shows.
  kEventSync,
  kStreamSync,
  kDeviceSync,
  kEventQuery,
  kStreamQuery,
  kDeviceAlloc,
  kDeviceFree,
  kPoolAlloc,  // Stream-ordered: cudaMallocAsync.
  kPoolFree,
  kHostPin,    // cudaMallocHost, cudaHostAlloc, cudaHostRegister.
  kHostUnpin,  // cudaFreeHost, cudaHostUnregister.
  kModuleLoad,
  kContextRecordEvent,  // The event stands for all the work of a context.
  kContextWaitEvent,    // All of a context's later work waits.
};

inline bool ExistsToWait(CallKind kind) {
  return kind == CallKind::kEventSync || kind == CallKind::kStreamSync ||
         kind == CallKind::kDeviceSync;
}

}  // namespace traceanalyze
