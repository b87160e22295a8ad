#include "collector/cupti/launch_leak.h"

namespace traceanalyze::collector {
namespace {

constexpr uint64_t kBytesALaunch = 32;  // What malloc spends on the 24 that CUPTI asks for.

thread_local bool thread_leaks = false;

}  // namespace

void LaunchLeak::OnGraphUsed() {
  if (!cupti_leaks_ || thread_leaks) return;
  thread_leaks = true;
  has_begun_ = true;
}

void LaunchLeak::CountLaunch() {
  if (thread_leaks) launches_.fetch_add(1, std::memory_order_relaxed);
}

std::optional<std::string> LaunchLeak::TakeWarning() {
  const uint64_t launches = launches_.load(std::memory_order_relaxed);
  if (launches < launches_worth_warning_) return {};
  while (launches_worth_warning_ <= launches) launches_worth_warning_ *= 10;
  return "CUPTI has leaked about " + std::to_string(launches * kBytesALaunch / 1'000'000) +
         " MB of the program's memory, and leaks " + std::to_string(kBytesALaunch) +
         " bytes more whenever a thread that has used a CUDA graph launches a kernel. To avoid "
         "that, instantiate graphs on a thread that launches no kernels, and use --graph-nodes.";
}

}  // namespace traceanalyze::collector
