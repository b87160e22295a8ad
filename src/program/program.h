#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "program/host/host_work.h"
#include "program/meanings.h"
#include "program/outline.h"
#include "program/ranks/collectives.h"
#include "program/scope.h"
#include "program/site.h"
#include "program/transfers.h"
#include "trace/trace.h"

namespace traceanalyze {

// What a trace's records mean: which part of the run each belongs to, which line made it,
// which of them are one operation to the user, and what the host did between. It holds no
// judgement.
struct Program {
  // It must not outlive `recorded`. Throws Error for a range that matches nothing.
  explicit Program(const Trace& recorded, const std::optional<std::string>& range = std::nullopt);

  const Trace& trace;
  Scope scope;
  Meanings meanings;
  SiteLocator sites;
  Transfers transfers;
  HostWork host;
  std::vector<OpIndex> backlog;
  Collectives collectives;
  Outline outline;

  // A segment's scope and outline include its margins, and these leave them out.
  Interval OwnWindow() const { return scope.window.ClampedTo(trace.segment.own); }
  IntervalSet OwnPartOf(const IntervalSet& time) const;
  // That window's length less what was not captured, which is that of all the phases.
  Nanos CapturedTime() const { return OwnWindow().duration() - UncapturedTime(); }
  Nanos UncapturedTime() const { return outline.uncaptured.DurationWithin(trace.segment.own); }
  // What a share of the run is a share of, in a segment too.
  Nanos RunTime() const {
    return trace.segment.IsPart() ? trace.segment.whole_length : CapturedTime();
  }
  // Those that start in its own time.
  std::span<const Step> OwnSteps(const Phase& phase) const;

  bool IsBacklog(OpIndex op) const { return std::ranges::binary_search(backlog, op); }
};

}  // namespace traceanalyze
