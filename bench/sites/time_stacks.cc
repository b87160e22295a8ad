// Times the capture of one warm native stack, about 33 frames deep, in each way.

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <functional>
#include <limits>

#include "collector/stacks/stack_capture.h"

namespace {

using namespace traceanalyze::collector;

[[gnu::noinline]] void TimeAtDepth(int depth, const char* name, const std::function<void()>& step) {
  if (depth > 0) {
    TimeAtDepth(depth - 1, name, step);
    asm volatile("" ::: "memory");  // Keeps the frame.
    return;
  }
  constexpr int kRounds = 20'000;
  std::clock_t best = std::numeric_limits<std::clock_t>::max();
  for (int attempt = 0; attempt < 5; ++attempt) {
    const std::clock_t start = std::clock();
    for (int round = 0; round < kRounds; ++round) step();
    best = std::min(best, std::clock() - start);
  }
  std::printf("%-24s %6.0f ns\n", name, 1e9 * best / CLOCKS_PER_SEC / kRounds);
}

}  // namespace

int main() {
  constexpr int kDepth = 27;
  Journal journal;
  StackCapture capture(journal);
  const FastUnwinder unwinder;
  NativeStack stack;
  TimeAtDepth(kDepth, "recognised", [&] { capture.Capture(ApiRole::kLaunch, nullptr, nullptr); });
  if (unwinder.has_libunwind()) TimeAtDepth(kDepth, "libunwind", [&] { unwinder.Unwind(stack); });
  TimeAtDepth(kDepth, "the compiler's unwinder", [&] { UnwindWithSlots(nullptr, stack); });
  std::printf("%zu frames\n", stack.depth);
}
