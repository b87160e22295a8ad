#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>

namespace traceanalyze {

// One line on standard error while this object lives, if that is a terminal and the work lasts
// long enough to wonder about. The line is erased at the end.
class Progress {
 public:
  explicit Progress(std::string activity);
  Progress(const Progress&) = delete;
  ~Progress();

  void set_records(uint64_t records) { records_ = records; }
  void set_segment(uint64_t number, uint64_t count) {
    segments_ = count;
    segment_ = number;
  }

 private:
  void Tick();

  std::string activity_;
  std::atomic<uint64_t> records_ = 0;
  std::atomic<uint64_t> segment_ = 0;
  std::atomic<uint64_t> segments_ = 0;
  std::mutex mutex_;
  std::condition_variable finished_;
  bool is_finished_ = false;
  std::thread ticker_;
};

}  // namespace traceanalyze
