#pragma once

#include <ostream>

namespace traceanalyze::workloads {

// Measures the link of each visible GPU with flat, pinned copies, and prints a line of
// tab-separated fields for it: its UUID and name, then the upload's and the download's bytes per
// second, two-way share and copy cost in nanoseconds, each as a pair. src/calibration reads them.
void MeasureLinks(std::ostream& out);

}  // namespace traceanalyze::workloads
