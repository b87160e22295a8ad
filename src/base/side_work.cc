#include "base/side_work.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <latch>
#include <memory>
#include <system_error>

namespace traceanalyze {

size_t CountCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1U, std::thread::hardware_concurrency());
}

// In a virtual machine, Linux often queues a new thread behind its parent although another core is
// idle, and moves it only after brief work is over. So it is moved at once, and then left free.
std::jthread StartOnAnotherCore(std::function<void()> work) {
  // The handle of a thread that has ended would stand for the caller's.
  const auto is_moved = std::make_shared<std::latch>(1);
  std::jthread thread;
  try {
    thread = std::jthread([is_moved, work = std::move(work)] {
      work();
      is_moved->wait();
    });
  } catch (const std::system_error&) {
    return {};
  }
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof(allowed), &allowed) == 0) {
    cpu_set_t others = allowed;
    CPU_CLR(sched_getcpu(), &others);
    pthread_setaffinity_np(thread.native_handle(), sizeof(others), &others);
    pthread_setaffinity_np(thread.native_handle(), sizeof(allowed), &allowed);
  }
  is_moved->count_down();
  return thread;
}

}  // namespace traceanalyze
