#pragma once

#include "program/host/places.h"
#include "rules/blame.h"
#include "rules/host/profile.h"

namespace traceanalyze {

// Says whether the profile of this much `time` matters, in a run of that length. One that rests on
// chance has too few samples only while it has few.
void QualifyProfile(Nanos time, Nanos run, HostProfile& profile);

// Sums the critical path's host time by activity and by the user's line.
class HostProfiler {
 public:
  explicit HostProfiler(const Program& program)
      : trace_(program.trace),
        run_(program.CapturedTime()),
        places_(program.trace, program.sites) {}

  HostProfile ProfileOf(const PathTotals& path) const;

 private:
  const Trace& trace_;
  Nanos run_;
  HostPlaces places_;
};

}  // namespace traceanalyze
