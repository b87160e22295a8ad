#pragma once

#include <ostream>

namespace traceanalyze::workloads {

// A table for people.
void ListWorkloads(std::ostream& out);

// A line of key=value fields for each workload.
void DescribeWorkloads(std::ostream& out);

}  // namespace traceanalyze::workloads
