#pragma once

#include "program/ranks/collectives.h"

namespace traceanalyze {

// A kernel that spins holds a shared GPU for its process's whole turn. While that keeps another
// member's work out, the other is not late. This adds such time to each matched
// Arrival::overlapped.
void AddTimeKeepingOthersOut(const Trace& trace, Collectives& collectives);

}  // namespace traceanalyze
