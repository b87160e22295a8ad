// Replays a run as a discrete-event simulation. It takes from the trace only how long operations
// ran, the host's time between calls and each call's own cost. Every wait comes out of the model.
#pragma once

#include <optional>
#include <vector>

#include "analysis/replay/edit.h"

namespace traceanalyze {

// How long the window takes, or nothing if the edit makes work wait for itself. If `op_times` is
// given, it gets the replayed time of each of the Trace's operations.
std::optional<Nanos> Replay(const RunModel& model, const Edit& edit,
                            std::vector<Interval>* op_times = nullptr);

}  // namespace traceanalyze
