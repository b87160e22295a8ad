#pragma once

#include <array>
#include <optional>
#include <vector>

#include "analysis/graph/coincidences.h"
#include "analysis/graph/wait_graph.h"

namespace traceanalyze {

// Adds operations to the graph, holding what CUDA documents against what the timing shows. A wait
// that did not happen is left out, and a delay that no wait explains gets its cause inferred.
class OpWaits {
 public:
  OpWaits(const Trace& trace, WaitGraph& graph, Coincidences& coincidences);

  // Adds `op` after `waits`, which keeps only those that `op` turned out not to wait for.
  NodeIndex Add(OpIndex op, std::vector<Edge>& waits);
  // The same for an operation without a call. If nothing explains its start, it follows `host`.
  NodeIndex AddOrphan(OpIndex op, NodeIndex host, std::vector<Edge>& waits);
  // Adds a host function that has no record. It takes no time until StretchCallback gives it some.
  NodeIndex AddCallback(CallIndex call, std::vector<Edge>& waits);

  // If `node` is an unrecorded host function, or a join of one, makes it last until `until`.
  bool StretchCallback(NodeIndex node, Nanos until);

  // A stream was told to wait for an event, but the trace does not say which or for which.
  void NoteUnknownWait(ProcessIndex process);

 private:
  struct UnknownWaits {
    NodeIndex latest = kOrigin;  // As a position among the nodes.
    // The last operations of the two streams used last, the latest first: now, and at that wait.
    std::array<OpIndex, 2> recent = {kNone, kNone};
    std::array<OpIndex, 2> awaitable = {kNone, kNone};
  };

  NodeIndex AddExplained(OpIndex op, NodeIndex host, std::vector<Edge>& waits);
  void AddMetWait(OpIndex op);
  void TakeWaitsThatHappened(OpIndex op, std::vector<Edge>& waits);
  // Whether `op`, free to go at `ready`, then found its resource in use until it started.
  bool WaitedForResource(OpIndex op, Nanos ready) const;
  std::optional<Edge> InferDependency(OpIndex op);
  std::optional<Edge> InferCrowding(OpIndex op);
  std::optional<Edge> InferQueueWait(OpIndex op, Nanos ready);
  std::optional<Edge> InferMultiprocessorWait(OpIndex op, Nanos ready) const;

  const Trace& trace_;
  WaitGraph& graph_;
  Coincidences& coincidences_;
  std::vector<Nanos> busy_since_;
  std::vector<bool> outnumbers_queues_;      // For each context: it has more streams than queues.
  std::vector<UnknownWaits> unknown_waits_;  // For each process.
  std::vector<Edge> taken_;
};

}  // namespace traceanalyze
