#pragma once

#include <span>

#include "program/outline.h"
#include "rules/diagnosis.h"

namespace traceanalyze {

// Of a loop's `steps`, from the critical path of them all and of the worst one.
StepSummary SummarizeSteps(const Phase& loop, std::span<const Step> steps, const PathBreakdown& all,
                           const PathBreakdown& worst);

// By more than ordinary jitter.
bool WorstStandsOut(const StepSummary& steps);

}  // namespace traceanalyze
