#pragma once

#include <cstddef>
#include <functional>

namespace traceanalyze {

// Calls `work` for each number below `count`, on up to `threads` threads. What each returns is then
// run, one at a time and in the numbers' order, so the result does not depend on the threads. That
// includes which exception is thrown.
void WorkInOrder(size_t count, size_t threads,
                 const std::function<std::function<void()>(size_t)>& work);

}  // namespace traceanalyze
