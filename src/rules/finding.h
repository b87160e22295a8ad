#pragma once

#include "rules/diagnosis.h"
#include "rules/forecast.h"
#include "rules/rule.h"

namespace traceanalyze {

// Folds a fault's occurrences into one finding, with its example, its sites, its phases and the
// saving of its fix alone. Its severity is left to the caller, who knows the other findings.
Finding MakeFinding(const Evidence& evidence, const Fault& fault, const Forecaster& forecaster);

// Sets its fix, and how doubtful that is, from its sites. The most blocking must come first.
void TakeFixFromSites(Finding& finding);
void PutLargestSavingFirst(std::vector<FindingSite>& sites);

// Gives its largest sites savings of their own, at a replay each, and sorts the sites by those.
void PredictSiteSavings(const Evidence& evidence, const Fault& fault, const Forecaster& forecaster,
                        Finding& finding);

// The occurrences at those of the finding's sites whose change is no more doubtful than `most`.
std::vector<Occurrence> OccurrencesUpTo(Change most, const Evidence& evidence, const Fault& fault,
                                        const Finding& finding);

}  // namespace traceanalyze
