#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <queue>
#include <utility>
#include <vector>

#include "analysis/replay/edit.h"
#include "analysis/replay/event_queue.h"

namespace traceanalyze {

// The replay's contended resources: each device's copy engines and its multiprocessors. Each
// serves one operation at a time and, given a choice, takes them in the order that it did in the
// recorded run. Copies in opposite directions slow each other. Small kernels wait for the large
// ones that went before them, and then share the multiprocessors up to their capacity.
class Servers {
 public:
  struct Completion {
    NodeIndex node;
    Interval time;
  };

  Servers(const RunModel& model, const Edit& edit);

  bool IsNeededBy(NodeIndex node) const {
    const Node& found = model_.graph.nodes[node];
    return found.kind == NodeKind::kOp &&
           (model_.graph.resources.holds[found.subject] || edit_.IsDirect(node) ||
            model_.graph.resources.small_kernels.Includes(found.subject));
  }

  // Serves an operation without the clock, which is right for as long as each comes in its recorded
  // turn and after all that it could meet have ended. Nothing if this one does not. It cannot be
  // mixed with Submit.
  std::optional<Interval> ServeAlone(NodeIndex node, Nanos ready);

  void Submit(NodeIndex node, Nanos ready) { events_.Push({ready, Step::kArrive, node}); }

  // Runs time on until an operation is done. Nothing once all that were submitted are.
  std::optional<Completion> NextCompletion();

 private:
  enum class Step : uint8_t { kRelease, kArrive, kChoose };

  // Two words, since a replay spends much of its time on moving and comparing these.
  class Event {
   public:
    Event() = default;
    Event(Nanos time, Step step, Index subject, uint32_t version = 0)
        : time_(time),
          rest_(static_cast<uint64_t>(step) << 62 | uint64_t{subject} << 31 | version) {}

    Nanos time() const { return time_; }
    Step step() const { return static_cast<Step>(rest_ >> 62); }
    // A node for kArrive, else a server.
    Index subject() const { return rest_ >> 31 & kField; }
    // A release is void once its server has been retimed.
    uint32_t version() const { return rest_ & kField; }

    bool operator>(const Event& other) const {
      return time_ + Nanos{rest_ > other.rest_} > other.time_;  // With no branch.
    }

   private:
    // Any trace within the limits has far fewer nodes and retimings than this.
    static constexpr uint32_t kField = (1U << 31) - 1;

    Nanos time_ = 0;
    uint64_t rest_ = 0;
  };

  struct Waiter {
    uint64_t rank;
    NodeIndex node;
    Nanos ready;
    bool operator>(const Waiter& other) const { return rank > other.rank; }
  };

  struct Server {
    std::priority_queue<Waiter, std::vector<Waiter>, std::greater<>> waiting;
    NodeIndex running = kNone;
    OpIndex last_started = kNone;
    bool choosing = false;
    Nanos free_at = 0;
    Nanos started = 0;
    // At `updated`, the running operation needed `remaining` more time at full speed.
    Nanos updated = 0;
    double remaining = 0;
    double speed = 1;
    uint32_t version = 0;
    std::optional<Nanos> release;  // As it is scheduled.
  };

  // The small kernels that one device is running.
  struct Crowd {
    using Ending = std::pair<Nanos, uint64_t>;  // With its demand.
    std::priority_queue<Ending, std::vector<Ending>, std::greater<>> endings;
    uint64_t demand = 0;
    Nanos latest_start = 0;
  };

  std::optional<Completion> Arrive(NodeIndex node, Nanos now);
  // A time after `now` before which a small kernel cannot start, or nothing if it can.
  std::optional<Nanos> HeldByLargeKernel(NodeIndex node, Nanos now) const;
  // Starts it, or likewise says when to try again.
  std::optional<Nanos> JoinCrowd(NodeIndex node, Nanos now);
  Completion Release(Index server, Nanos now);
  void ScheduleChoice(Index server, Nanos now);
  void Start(Index server, const Waiter& next);
  void Retime(Index server, Nanos now);
  void RetimeOpposite(Index server, Nanos now);

  const Op& OpOf(NodeIndex node) const {
    return model_.trace.ops[model_.graph.nodes[node].subject];
  }
  Index ServerOf(const Op& op) const;
  // The other direction's engine, or kNone.
  static Index OppositeOf(Index server);
  Nanos OverhangOf(NodeIndex node) const;

  const RunModel& model_;
  const Edit& edit_;
  std::vector<Server> servers_;
  std::vector<Crowd> crowds_;
  EventQueue<Event> events_;
};

}  // namespace traceanalyze
