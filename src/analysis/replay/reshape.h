// Edits that answer what-ifs about the machine, or about how the program deals out its work.
#pragma once

#include <cstdint>

#include "analysis/replay/edit.h"

namespace traceanalyze {

// A chunk is some uploads and the work that follows from them. This deals the scope's
// chunks to `streams` streams in turn, and returns false if the scope has fewer than two chunks.
bool DealToStreams(const RunModel& model, uint32_t streams, Edit& edit);

enum class IssueStyle : uint8_t {
  kDepthFirst,    // Each chunk's upload, kernel and download, and then the next chunk's.
  kBreadthFirst,  // Every upload, then every kernel, then every download.
};

// One engine serves both directions in the order of issue.
void UseOneEngine(const RunModel& model, IssueStyle style, Edit& edit);
void UseTwoEngines(const RunModel& model, Edit& edit);

// Copies that ran at the link's pace run at this one's, and no other is faster. Apply it first.
void UseLinkRate(const RunModel& model, double bytes_per_second, Edit& edit);

}  // namespace traceanalyze
