#pragma once

namespace traceanalyze {

// Sets malloc up for an analysis, whose tables come and go with each replay: their pages are then
// faulted in seldom, and the holes that they leave stay small. Call it once, before the work.
void PrepareHeap();

}  // namespace traceanalyze
