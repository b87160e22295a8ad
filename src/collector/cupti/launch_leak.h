#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "collector/cupti/cupti.h"

namespace traceanalyze::collector {

// CUPTI 13.0 to 13.2 leak a block of the program's memory at each kernel launch by a thread that
// has instantiated a graph, or has launched one that is timed as a whole. They do so whatever is
// being traced. The collector cannot prevent that, so it keeps count in order to warn the user.
class LaunchLeak {
 public:
  explicit LaunchLeak(const Cupti& cupti)
      : cupti_leaks_(cupti.version >= Cupti::k13_0 && cupti.version < Cupti::k13_3) {}

  // These two are about the calling thread, and any may call them.
  void OnGraphUsed();
  void OnKernelLaunch() {
    if (has_begun_.load(std::memory_order_relaxed)) CountLaunch();
  }

  // Sentences for the user, once the leak matters and then whenever it has grown tenfold. For one
  // thread at a time.
  std::optional<std::string> TakeWarning();

 private:
  void CountLaunch();

  const bool cupti_leaks_;
  std::atomic<bool> has_begun_ = false;
  std::atomic<uint64_t> launches_ = 0;
  uint64_t launches_worth_warning_ = 1'000'000;  // Fewer leak about what recording takes anyway.
};

}  // namespace traceanalyze::collector
