#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "analysis/graph/wait_graph.h"

namespace traceanalyze {

// CUDA's documented ordering: streams, events and the legacy stream's fences. It is told of each
// action in issue order, and adds joins to the graph so that every action costs constant time.
class StreamOrder {
 public:
  StreamOrder(const Trace& trace, WaitGraph& graph);

  // What the next operation in `stream` waits for. Valid until the next call of any method.
  std::span<const Edge> Prerequisites(StreamIndex stream);
  // The stream's next operation waits for `tails` instead.
  void Advance(StreamIndex stream, std::span<const Edge> tails);

  void RecordEvent(CallIndex record, StreamIndex stream);
  void WaitForEvent(StreamIndex stream, CallIndex record);

  // Each returns a node that ends when that work is done, or kNone for an event never recorded.
  NodeIndex EventDone(CallIndex record) const;
  NodeIndex StreamDone(StreamIndex stream);
  NodeIndex ContextDone(ContextIndex context);

 private:
  struct StreamState {
    std::vector<Edge> frontier;
    uint64_t fences_seen = 0;
    bool unfenced = false;
    bool unjoined = false;
  };
  struct ContextState {
    StreamIndex legacy = kNone;
    uint64_t fences = 0;                // Actions on the legacy stream so far.
    std::vector<StreamIndex> unfenced;  // Blocking streams used since the last of them.
    std::vector<StreamIndex> unjoined;  // Streams used since `done` was made.
    NodeIndex done = kOrigin;
  };

  void ApplyFences(StreamIndex stream);
  void MarkUsed(StreamIndex stream);
  NodeIndex Collapse(StreamIndex stream);

  const Trace& trace_;
  WaitGraph& graph_;
  std::vector<StreamState> streams_;
  std::vector<ContextState> contexts_;
  absl::flat_hash_map<CallIndex, NodeIndex> events_;
};

}  // namespace traceanalyze
