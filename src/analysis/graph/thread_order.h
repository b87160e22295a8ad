#pragma once

#include <vector>

#include "analysis/graph/wait_graph.h"

namespace traceanalyze {

// The order of calls on the host. A thread's calls follow each other, with the program's own time
// between them. No trace shows threads waiting for each other, but where they take turns, as
// PyTorch's main and autograd threads do, the one that resumes is taken to follow the other.
class ThreadOrder {
 public:
  ThreadOrder(const Trace& trace, WaitGraph& graph);

  // Appends what a call waits for before the thread enters it at `entry`.
  void AddPrerequisites(CallIndex call, Nanos entry, std::vector<Edge>& waits);
  // Called once the call has its nodes.
  void Advance(CallIndex call);

  // The last node of the latest call that the process has made, or kOrigin.
  NodeIndex LatestIn(ProcessIndex process) const;

 private:
  struct Turn {
    CallIndex latest = kNone;  // Of any thread of the process.
    uint64_t length = 0;       // How many calls in a row that thread has made.
  };

  bool IsHandoff(const Turn& turn, CallIndex call, Nanos entry) const;

  const Trace& trace_;
  WaitGraph& graph_;
  std::vector<CallIndex> latest_of_thread_;
  std::vector<Turn> turns_;
  std::vector<CallIndex> next_in_thread_;  // Empty where there is one thread.
};

}  // namespace traceanalyze
