// Walks the calling thread's native stack.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace traceanalyze::collector {

inline constexpr size_t kMaxStackDepth = 128;

// Innermost first.
struct NativeStack {
  size_t depth = 0;
  std::array<uintptr_t, kMaxStackDepth> return_addresses;
  // The words of the stack that decided the walk, in the order read: each return address, and each
  // saved frame pointer that led to one. Empty if they are not known.
  std::vector<const uintptr_t*> slots;
};

// x86-64 keeps every return address in a known place. AArch64 leaves the place to each function.
#ifdef __x86_64__
inline constexpr bool kReturnSlotsAreKnown = true;
#else
inline constexpr bool kReturnSlotsAreKnown = false;
#endif

// Whatever lies there now, even if it is no variable of ours.
[[gnu::no_sanitize_address]] inline uintptr_t ReadStackWord(const uintptr_t* slot) { return *slot; }

// Uses the compiler's unwinder, which takes some 300 ns a frame but can find the slots. Frames
// below the address `base` are left out.
void UnwindWithSlots(const void* base, NativeStack& stack);

// Uses libunwind, which is about 20 times as fast, or the compiler's where that is not installed.
class FastUnwinder {
 public:
  explicit FastUnwinder(const char* library = "libunwind.so.8");

  bool has_libunwind() const { return backtrace_ != nullptr; }
  void Unwind(NativeStack& stack) const;

 private:
  int (*backtrace_)(void**, int) = nullptr;
};

}  // namespace traceanalyze::collector
