#pragma once

#include <pthread.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "collector/journal.h"
#include "collector/stacks/python_frames.h"
#include "collector/stacks/stack_id.h"
#include "collector/stacks/stack_table.h"
#include "collector/stacks/unwind.h"

namespace traceanalyze::collector {

// Says where the calling thread is: its Python frames if it has any, else its native ones.
// Thread-safe. A stack that the thread has been in before costs no lock and no allocation.
class StackCapture {
 public:
  // What all threads together may remember, in entries of some 32 bytes.
  static constexpr size_t kDefaultCacheEntries = 256 << 10;

  explicit StackCapture(Journal& journal, size_t cache_entries = kDefaultCacheEntries);
  StackCapture(const StackCapture&) = delete;
  StackCapture& operator=(const StackCapture&) = delete;
  // Every other thread that has used it must have ended.
  ~StackCapture();

  // `local` is a variable of the function that the program called, and `callee` anything that
  // tells that function from others. The stack then starts in its caller, even where the two
  // share a stripped module. If `local` is not nearby on the stack, no frame is left out.
  StackId Capture(const void* callee, const void* local);

  // For a native thread that runs inside `library`, which must always be the same: where the Python
  // thread that last called Capture is now. Otherwise kNoStack. It takes a system call a frame.
  StackId CaptureEmployer(std::string_view library);

 private:
  struct ThreadCache;

  ThreadCache& CacheOfThisThread();
  void KeepWithinBudget(ThreadCache& cache);
  StackId CapturePython(ThreadCache& cache, const PythonStack& stack);
  StackId UnwindNative(ThreadCache& cache, uint64_t start, const void* base);

  StackTable table_;
  const PythonInterpreter python_;
  const FastUnwinder unwinder_;
  const size_t max_cache_entries_;
  std::atomic<size_t> cache_entries_ = 0;
  std::atomic<uintptr_t> last_python_thread_ = 0;
  // Unlike a thread_local object, a key's value outlives the main thread's exit handlers, which
  // often call CUDA.
  pthread_key_t cache_key_ = {};
};

}  // namespace traceanalyze::collector
