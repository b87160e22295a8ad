#pragma once

#include "analysis/steps.h"
#include "rules/blame.h"
#include "rules/diagnosis.h"

namespace traceanalyze {

StepSummary SummarizeSteps(const Steps& steps, Interval window, const Blame& blame);

}  // namespace traceanalyze
