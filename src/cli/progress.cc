#include "cli/progress.h"

#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <string_view>
#include <utility>

#include "base/units.h"

namespace traceanalyze {
namespace {

constexpr std::chrono::milliseconds kTickPeriod(500);
constexpr std::string_view kEraseLine = "\r\x1b[K";

bool CanRedrawLine() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && terminal != nullptr && std::string_view(terminal) != "dumb";
}

}  // namespace

Progress::Progress(std::string activity) : activity_(std::move(activity)) {
  if (CanRedrawLine()) ticker_ = std::thread(&Progress::Tick, this);
}

Progress::~Progress() {
  if (!ticker_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_finished_ = true;
  }
  finished_.notify_one();
  ticker_.join();
}

void Progress::Tick() {
  const auto start = std::chrono::steady_clock::now();
  bool drawn = false;
  std::unique_lock lock(mutex_);
  while (!finished_.wait_for(lock, kTickPeriod, [this] { return is_finished_; })) {
    const auto elapsed =
        std::chrono::duration_cast<std::chrono::seconds>(std::chrono::steady_clock::now() - start);
    std::string line = std::string(kEraseLine) + activity_ + ": ";
    if (records_ > 0) line += FormatCount(records_, "record") + ", ";
    if (segment_ > 0)
      line += "segment " + FormatNumber(segment_) + " of " + FormatNumber(segments_) + ", ";
    std::cerr << line + std::to_string(elapsed.count()) + " s";
    drawn = true;
  }
  if (drawn) std::cerr << kEraseLine;
}

}  // namespace traceanalyze
