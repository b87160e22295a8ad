#include "collector/stacks/stack_capture.h"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <system_error>
#include <unordered_map>
#include <utility>

#include "collector/stacks/python_watcher.h"
#include "collector/stacks/stack_memo.h"
#include "collector/system/clock.h"

namespace traceanalyze::collector {
namespace {

bool PassesThroughXla(const NativeStack& stack) {
  return std::ranges::any_of(FindLoadedModules({stack.return_addresses.data(), stack.depth}),
                             [](const LoadedModule& module) {
                               const size_t file_name = module.path.rfind('/') + 1;
                               return module.path.find("xla", file_name) != std::string::npos;
                             });
}

}  // namespace

bool IsAutogradThread() {
  std::array<char, 16> name = {};
  pthread_getname_np(pthread_self(), name.data(), name.size());
  return std::string_view(name.data()).starts_with("pt_autograd");
}

struct StackCapture::ThreadCache {
  explicit ThreadCache(std::atomic<size_t>& all_entries) : total(all_entries) {}
  ~ThreadCache() { total -= counted; }

  void BeginSlowWork() {
    if (slow_since == 0) slow_since = ReadClock(CLOCK_MONOTONIC);
  }
  Nanos EndSlowWork() {
    return slow_since == 0 ? 0 : ReadClock(CLOCK_MONOTONIC) - std::exchange(slow_since, 0);
  }

  Nanos slow_since = 0;
  std::atomic<size_t>& total;
  size_t counted = 0;  // Its share of the total.
  bool use_memo = kReturnSlotsAreKnown;
  uintptr_t beyond_stack = UINTPTR_MAX;  // Thread-local variables lie just above the stack.
  StackMemo memo;
  std::unordered_map<uint64_t, StackId> by_hash;

  const bool is_autograd = IsAutogradThread();
  std::optional<bool> is_in_xla;
  std::unordered_map<StackId, bool> calls_xla;  // For some of by_hash.
  std::optional<PythonWatcher> watcher;
  StackId borrowed = kNoStack;
  uint64_t launches_when_borrowed = 0;

  // Here because the program's threads may have small stacks.
  PythonStack python;
  NativeStack native;
};

StackCapture::StackCapture(Journal& journal, size_t cache_entries)
    : table_(journal), max_cache_entries_(cache_entries) {
  const auto destroy = [](void* cache) { delete static_cast<ThreadCache*>(cache); };
  if (const int error = pthread_key_create(&cache_key_, destroy); error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot keep state for each thread");
  }
  if (const auto& version = python_.unknown_version()) {
    journal.Remark("Python " + *version +
                   " is not a standard build of CPython 3.10 to 3.15, so call sites show native "
                   "frames and no Python lines.");
  }
}

StackCapture::~StackCapture() {
  delete static_cast<ThreadCache*>(pthread_getspecific(cache_key_));
  pthread_key_delete(cache_key_);
}

CallStack StackCapture::Capture(ApiRole role, const void* callee, const void* local) {
  ThreadCache& cache = CacheOfThisThread();
  CallStack stack;
  if (python_.is_readable()) {
    stack.id = CaptureOwnPython(cache, role);
    stack.instruction = cache.python.RecordedInstruction();
    if (cache.python.depth == 0) {
      stack.id = Borrow(cache, role);
      stack.is_borrowed = stack.id != kNoStack;
    }
  }
  if (stack.id == kNoStack) stack.id = CaptureNative(cache, callee, local);
  stack.took = cache.EndSlowWork();
  return stack;
}

StackId StackCapture::CaptureIfJaxCalls() {
  ThreadCache& cache = CacheOfThisThread();
  const StackId id = CaptureOwnPython(cache, ApiRole::kPointerQuery);
  cache.EndSlowWork();
  if (id == kNoStack) return id;
  const auto [calls_xla, is_new] = cache.calls_xla.try_emplace(id);
  if (is_new) {
    unwinder_.Unwind(cache.native);
    calls_xla->second = PassesThroughXla(cache.native);
  }
  return calls_xla->second ? id : kNoStack;
}

StackId StackCapture::CaptureOwnPython(ThreadCache& cache, ApiRole role) {
  const uintptr_t python_thread = python_.ThisThread();
  python_.WalkOwn(python_thread, cache.python);
  if (cache.python.depth == 0) return kNoStack;
  const bool launches = role == ApiRole::kLaunch || role == ApiRole::kGraphLaunch;
  if (!cache.is_autograd && (launches || employer_.load(std::memory_order_relaxed) == 0)) {
    employer_.store(python_thread, std::memory_order_relaxed);
    employer_launches_.fetch_add(1, std::memory_order_relaxed);
  }
  return CapturePython(cache, [&] { return python_.DescribeOwn(cache.python); });
}

// PyTorch runs backward passes, and JAX its copies, on native threads whose own stacks say nothing
// about the script.
StackId StackCapture::Borrow(ThreadCache& cache, ApiRole role) {
  const uintptr_t employer = employer_.load(std::memory_order_relaxed);
  if (employer == 0) return kNoStack;
  if (cache.is_autograd) {
    // The script waits out a pass, so one look serves until it launches something itself.
    const uint64_t launches = employer_launches_.load(std::memory_order_relaxed);
    if (std::exchange(cache.launches_when_borrowed, launches) == launches) return cache.borrowed;
  } else {
    if (role != ApiRole::kCopy) return kNoStack;
    if (!cache.is_in_xla) {
      cache.BeginSlowWork();
      unwinder_.Unwind(cache.native);
      cache.is_in_xla = PassesThroughXla(cache.native);
    }
    if (!*cache.is_in_xla) return kNoStack;
  }
  cache.BeginSlowWork();
  PythonWatcher& watcher = cache.watcher ? *cache.watcher : cache.watcher.emplace(python_);
  watcher.WalkState(employer, cache.python);
  if (cache.python.depth == 0) return cache.borrowed = kNoStack;
  return cache.borrowed = CapturePython(cache, [&] { return watcher.Describe(cache.python); });
}

[[gnu::noinline]] StackId StackCapture::CaptureNative(ThreadCache& cache, const void* callee,
                                                      const void* local) {
  constexpr uintptr_t kNearby = 64 << 10;
  const void* here = __builtin_frame_address(0);
  const auto address = reinterpret_cast<uintptr_t>(local);
  const bool is_nearby =
      address - reinterpret_cast<uintptr_t>(here) < kNearby && address < cache.beyond_stack;
  const void* base = is_nearby ? local : here;
  const uint64_t start =
      MixWord(MixWord(0, reinterpret_cast<uintptr_t>(callee)), reinterpret_cast<uintptr_t>(base));
  if (const StackId* remembered = cache.memo.Find(start)) {
    if (table_.Knows(*remembered)) return *remembered;
    cache.memo = {};
  }
  const StackId id = UnwindNative(cache, start, base);
  if (id != kNoStack || !is_nearby) return id;
  cache.beyond_stack = address;
  return CaptureNative(cache, callee, nullptr);
}

StackCapture::ThreadCache& StackCapture::CacheOfThisThread() {
  void* cache = pthread_getspecific(cache_key_);
  return cache != nullptr ? *static_cast<ThreadCache*>(cache) : MakeCache();
}

[[gnu::cold]] StackCapture::ThreadCache& StackCapture::MakeCache() {
  auto cache = std::make_unique<ThreadCache>(cache_entries_);
  if (pthread_setspecific(cache_key_, cache.get()) != 0) throw std::bad_alloc();
  return *cache.release();
}

// A thread with more stacks than fit would keep missing the memo, where libunwind does better.
void StackCapture::KeepWithinBudget(ThreadCache& cache) {
  const size_t entries = cache.memo.size() + cache.by_hash.size();
  const size_t total = cache_entries_ += entries - cache.counted;
  cache.counted = entries;
  // A thread with a small share keeps it, or it would pay for idle threads that hold the rest.
  if (total <= max_cache_entries_ || entries < max_cache_entries_ / 256) return;
  cache.memo = {};
  cache.by_hash = {};
  cache.calls_xla = {};
  cache_entries_ -= entries;
  cache.counted = 0;
  if (unwinder_.has_libunwind()) cache.use_memo = false;
}

template <typename Describe>
StackId StackCapture::CapturePython(ThreadCache& cache, const Describe& describe) {
  const PythonStack& stack = cache.python;
  const auto cached = cache.by_hash.find(stack.hash);
  if (cached != cache.by_hash.end() && table_.Knows(cached->second)) return cached->second;
  cache.BeginSlowWork();
  const StackId id = cache.by_hash[stack.hash] = table_.AddPython(describe());
  KeepWithinBudget(cache);
  return id;
}

StackId StackCapture::UnwindNative(ThreadCache& cache, uint64_t start, const void* base) {
  cache.BeginSlowWork();
  NativeStack& stack = cache.native;
  if (cache.use_memo) {
    UnwindWithSlots(base, stack);
  } else {
    unwinder_.Unwind(stack);
  }
  const std::span addresses(stack.return_addresses.data(), stack.depth);
  uint64_t hash = 0;
  for (const uintptr_t address : addresses) hash = MixWord(hash, address);
  StackId& entry = cache.by_hash[hash];
  const bool is_known = table_.Knows(entry);
  if (is_known && stack.slots.empty()) return entry;

  if (!is_known) entry = table_.AddNative(addresses);
  const StackId id = entry;
  if (!stack.slots.empty()) cache.memo.Remember(start, stack.slots, id);
  KeepWithinBudget(cache);
  return id;
}

}  // namespace traceanalyze::collector
