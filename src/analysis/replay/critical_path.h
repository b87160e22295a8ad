#pragma once

#include <absl/functional/function_ref.h>

#include <vector>

#include "analysis/replay/part.h"
#include "analysis/replay/run_model.h"
#include "base/large_vector.h"

namespace traceanalyze {

// The chain of blockers from the window's end back to its start.
class CriticalPath {
 public:
  struct Link {
    NodeIndex node;
    EdgeIndex edge;  // By which it waited for the next link's node; kNone for its resource.
  };

  // Some of the path's time, which belongs to one link.
  struct Stretch {
    Interval time;
    Part part;
    Index link;    // Into links(), or kNone after the last node has ended.
    bool is_wait;  // It lies between the node's blocker and the node, not within the node.
  };

  explicit CriticalPath(const RunModel& model);

  // The latest first.
  const LargeVector<Link>& links() const { return links_; }

  // Visits stretches that tile the window exactly, the latest first.
  void ForEachStretch(absl::FunctionRef<void(const Stretch&)> visit) const;

 private:
  const RunModel& model_;
  LargeVector<Link> links_;
  bool ends_on_host_ = false;
};

}  // namespace traceanalyze
