#pragma once

#include "analysis/occupancy.h"

namespace traceanalyze {

// Adds up the occupancies of times that follow one another. Every figure is exact but the series,
// which takes each of a segment's bins to be evenly busy.
class OccupancySum {
 public:
  void Add(const Occupancy& later);
  // `trace` has the places that they refer to.
  Occupancy Total(const Trace& trace) const;

 private:
  Occupancy total_;  // Its series have more bins than a report's.
};

}  // namespace traceanalyze
