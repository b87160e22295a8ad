#pragma once

#include "analysis/replay/edit.h"
#include "rules/diagnosis.h"

namespace traceanalyze {

// The busiest resource of the edited program and its time in the window, which no arrangement of
// the same work can beat.
TimePart FindFloor(const RunModel& model, const Edit& edit);

}  // namespace traceanalyze
