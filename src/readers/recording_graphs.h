#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <vector>

#include "format/records.h"
#include "trace/trace_builder.h"

namespace traceanalyze {

// Follows how one process built its graphs, to find the edges between the nodes that ran.
class RecordedGraphs {
 public:
  RecordedGraphs(TraceBuilder& builder, ProcessIndex process)
      : builder_(builder), process_(process) {}

  // In the order recorded, and all before the first NodeThatRan.
  void Take(const format::GraphNodeRecord& node);
  void Take(const format::GraphEdgeRecord& edge);

  // kNone for id zero, which an operation outside any graph has.
  Index NodeThatRan(uint64_t id);

  // Gives each node that ran its predecessors.
  void Finish();

 private:
  struct Node {
    std::vector<uint64_t> before;
    bool is_clone = false;
    Index index = kNone;  // If it ran.
  };

  TraceBuilder& builder_;
  ProcessIndex process_;
  absl::flat_hash_map<uint64_t, Node> nodes_;
};

}  // namespace traceanalyze
