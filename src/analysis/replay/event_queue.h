#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <queue>
#include <vector>

namespace traceanalyze {

// Gives the earliest event first. Most are due soon after they come, and among so few, keeping them
// in order mispredicts far fewer branches than a heap does. Only the rest go to one.
template <typename Event>
class EventQueue {
 public:
  bool empty() const { return soon_count_ == 0 && later_.empty(); }

  void Push(Event event) {
    if (soon_count_ == soon_.size()) MakeRoom();
    size_t at = soon_count_++;
    for (; at > 0 && event > soon_[at - 1]; --at) soon_[at] = soon_[at - 1];
    soon_[at] = event;
  }

  Event Pop() {
    if (later_.empty() || (soon_count_ > 0 && later_.top() > soon_[soon_count_ - 1])) {
      return soon_[--soon_count_];
    }
    const Event event = later_.top();
    later_.pop();
    return event;
  }

 private:
  // The later half goes.
  [[gnu::noinline]] void MakeRoom() {
    soon_count_ /= 2;
    for (size_t at = 0; at < soon_count_; ++at) {
      later_.push(soon_[at]);
      soon_[at] = soon_[at + soon_count_];
    }
  }

  std::array<Event, 16> soon_;  // The latest first.
  size_t soon_count_ = 0;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> later_;
};

}  // namespace traceanalyze
