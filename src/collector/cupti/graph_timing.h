#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <vector>

#include "collector/cupti/cupti.h"
#include "collector/output/journal.h"

namespace traceanalyze::collector {

// Chooses whether CUPTI times each launch of a graph as a whole, or node by node. The latter adds
// about a microsecond to the launch for each node, and is needed only to see copies, collectives
// and waits.
//
// The choice holds for the whole process. It is made for the first graph, and then only ever
// changes to nodes: CUPTI crashes if it times a graph as a whole that was instantiated while it did
// not. It also corrupts its memory if the change comes while a thread is in a call on an executable
// graph, so the change waits for those calls and holds back new ones. Thread-safe.
class GraphTiming {
 public:
  GraphTiming(const Cupti& cupti, Journal& journal) : cupti_(cupti), journal_(journal) {}

  // Only before the driver has started. Without it, all graphs are timed node by node.
  void AllowWholeGraphs(CUpti_SubscriberHandle subscriber);

  // These three take effect when a graph is next instantiated, or has a node disabled.
  void RequireNodes() { needs_nodes_ = true; }
  void OnNewNode(CUgraphNodeType type);
  void OnNewExecutable();

  bool times_whole_graphs() const { return times_whole_graphs_; }

  // Every call of the runtime's on a graph makes one of the driver's.
  void OnDriverCall(CUpti_CallbackId id, CUpti_ApiCallbackSite site) {
    if (id < uses_.size() && uses_[id] != Use::kNone) OnGraphCall(uses_[id], site);
  }

 private:
  enum class Use : uint8_t { kNone, kInstantiates, kDisablesNode, kOther };

  void OnGraphCall(Use use, CUpti_ApiCallbackSite site);
  void Settle();
  void ChangeToNodes();
  bool AwaitCallsInProgress(std::chrono::milliseconds patience) const;

  const Cupti& cupti_;
  Journal& journal_;
  std::vector<Use> uses_;  // By the driver's callback id.
  std::atomic<bool> needs_nodes_ = false;
  std::atomic<bool> times_whole_graphs_ = false;
  std::atomic<int> calls_in_progress_ = 0;
  std::atomic<bool> holds_back_calls_ = false;
  // This is held across a call to CUPTI. That is safe because it is taken only in API callbacks,
  // during which CUPTI holds no lock of its own.
  std::mutex settling_;
  bool has_failed_to_change_ = false;
};

}  // namespace traceanalyze::collector
