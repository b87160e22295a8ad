#pragma once

#include <cstddef>

#include "harness/workload.h"

namespace traceanalyze::workloads {

// Warms a workload up and times it inside the NVTX range "timed": one run of the form that
// `settings` names or, with `comparisons`, that many of each form in turn. Prints a line for each
// run. Throws Error if a form that has no race computes a wrong result.
void RunWorkload(const Workload& workload, const Settings& settings, size_t comparisons);

}  // namespace traceanalyze::workloads
