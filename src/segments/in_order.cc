#include "segments/in_order.h"

#include <algorithm>
#include <exception>
#include <map>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/side_work.h"

namespace traceanalyze {

void WorkInOrder(size_t count, size_t threads,
                 const std::function<std::function<void()>(size_t)>& work) {
  std::mutex mutex;  // Of these four.
  size_t begun = 0;
  size_t finished = 0;
  std::map<size_t, std::function<void()>> waiting;
  std::exception_ptr failure;

  const auto attempt = [&](size_t number) -> std::function<void()> {
    try {
      return work(number);
    } catch (...) {
      return [error = std::current_exception()] { std::rethrow_exception(error); };
    }
  };
  const auto serve = [&] {
    for (std::unique_lock lock(mutex); begun < count && !failure;) {
      const size_t number = begun++;
      lock.unlock();
      std::function<void()> finish = attempt(number);
      lock.lock();
      try {
        waiting.emplace(number, std::move(finish));
        while (!failure && waiting.contains(finished)) waiting.extract(finished++).mapped()();
      } catch (...) {
        failure = std::current_exception();
      }
    }
  };

  std::vector<std::jthread> others;
  // Those that can be started do it all.
  while (others.size() + 1 < std::min(threads, count)) others.push_back(StartOnAnotherCore(serve));
  serve();
  others.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace traceanalyze
