#pragma once

#include <vector>

#include "program/meanings.h"
#include "program/ranks/exchanges.h"
#include "program/ranks/matching.h"
#include "trace/trace.h"

namespace traceanalyze {

// A trace's communication kernels, and which of them are one collective.
struct Collectives {
  Exchanges exchanges;
  std::vector<std::vector<OpIndex>> ops;  // For each arrival of each series.
  std::vector<Index> member_of_stream;    // kNone for a GPU that exchanges nothing.
  Matching matching;
  std::vector<OpIndex> early;  // Sorted: those that began before the last of their meeting.

  bool empty() const { return exchanges.series.empty(); }
};

Collectives FindCollectives(const Trace& trace, const Meanings& meanings);

// Moves each host's records to one clock, as far as the collectives show how their clocks differ.
void AlignHosts(Trace& trace);

}  // namespace traceanalyze
