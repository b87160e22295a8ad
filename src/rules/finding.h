#pragma once

#include "analysis/site.h"
#include "rules/diagnosis.h"
#include "rules/forecast.h"
#include "rules/rule.h"

namespace traceanalyze {

// Folds a fault's occurrences into one finding, with its example, its sites and the saving of its
// fix alone. Its severity is left to the caller, who knows the other findings.
Finding MakeFinding(const Evidence& evidence, const Fault& fault, const SiteLocator& locator,
                    const Forecaster& forecaster);

}  // namespace traceanalyze
