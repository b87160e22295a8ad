#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <thread>
#include <utility>

namespace traceanalyze {

// The cores that this process may run on.
size_t CountCores();

// Runs `work`, which must not throw, on a new thread. Returns one that is not joinable if it
// cannot.
std::jthread StartOnAnotherCore(std::function<void()> work);

// Some work that runs beside its owner if that `is_wanted` and there is a core for it, and
// otherwise when its result is asked for. Destroying it waits for work that has begun.
template <typename Result>
class SideWork {
 public:
  template <typename Work>
  SideWork(bool is_wanted, Work work) : task_(std::move(work)) {
    if (is_wanted && CountCores() > 1) thread_ = StartOnAnotherCore([this] { task_(); });
  }
  SideWork(const SideWork&) = delete;

  // Once only. Throws what the work threw.
  Result Get() {
    thread_.joinable() ? thread_.join() : task_();
    return task_.get_future().get();
  }

 private:
  std::packaged_task<Result()> task_;
  std::jthread thread_;
};

}  // namespace traceanalyze
