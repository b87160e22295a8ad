// For a finished Trace whose records have been moved in time, or added to. Each function sorts one
// table by start again, and corrects every index into it.
#pragma once

#include "trace/trace.h"

namespace traceanalyze {

void SortCallsAgain(Trace& trace);
void SortOpsAgain(Trace& trace);

}  // namespace traceanalyze
