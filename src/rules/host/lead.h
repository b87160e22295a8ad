#pragma once

#include <optional>

#include "rules/blame.h"
#include "rules/diagnosis.h"

namespace traceanalyze {

// For a phase whose verdict so far leaves out its faults. Nothing unless the host is its limit and
// the trace shows why. `recording` is what the recorder added to its median step, or else to it.
std::optional<HostLead> FindLead(const Program& program, const Phase& phase, const PathTotals& path,
                                 const PhaseDiagnosis& judged, Nanos recording);

// The last resort of that, which needs no trace.
std::optional<HostLead> FindTopFunction(const PhaseDiagnosis& judged);

// Whether the host made a loop's worst step much longer, by something that is not its usual work.
bool HasItsOwnHostCause(const StepSummary& steps, const HostProfile& usual);

// The phase whose lead says most about the whole run: the longest loop if it can, or kNone.
Index ChooseLeadPhase(const Diagnosis& diagnosis);

}  // namespace traceanalyze
