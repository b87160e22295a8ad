#include "program/program.h"

#include "program/backlog.h"
#include "program/host/pacing.h"
#include "program/phases/find_outline.h"

namespace traceanalyze {

Program::Program(const Trace& recorded, const std::optional<std::string>& range)
    : trace(recorded),
      scope(SelectScope(trace, range)),
      meanings(trace),
      sites(trace, scope, meanings),
      transfers(trace),
      host(trace, meanings, sites),
      backlog(FindBacklog(trace)),
      collectives(FindCollectives(trace, meanings)) {
  outline = FindOutline(*this);
  FindPacing(trace, host, outline);
}

IntervalSet Program::OwnPartOf(const IntervalSet& time) const {
  return Intersect(time, IntervalSet::Of({trace.segment.own}));
}

std::span<const Step> Program::OwnSteps(const Phase& phase) const {
  const auto first_from = [&](Nanos moment) {
    return std::ranges::lower_bound(phase.steps, moment, {},
                                    [](const Step& step) { return step.time.start; });
  };
  return {first_from(trace.segment.own.start), first_from(trace.segment.own.end)};
}

}  // namespace traceanalyze
