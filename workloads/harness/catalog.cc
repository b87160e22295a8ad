#include "harness/catalog.h"

#include <iomanip>
#include <string_view>
#include <utility>

#include "harness/workload.h"

namespace traceanalyze::workloads {

void ListWorkloads(std::ostream& out) {
  constexpr int kNameWidth = 19;
  constexpr std::pair<std::string_view, std::string_view> kHeadings[] = {
      {"workloads/questions/", "Common questions"},
      {"workloads/rules/", "Planted faults"},
      {"workloads/races/", "Planted races"}};
  for (const auto& [folder, heading] : kHeadings) {
    out << heading << "\n";
    for (const Workload& workload : Workloads()) {
      if (!workload.source.starts_with(folder)) continue;
      out << "  " << std::left << std::setw(kNameWidth) << workload.name << workload.summary
          << (workload.deep ? " (--deep)\n" : "\n");
    }
    out << "\n";
  }
  out << "Run one: traceanalyze run --workload NAME [--fixed]\n";
}

void DescribeWorkloads(std::ostream& out) {
  for (const Workload& workload : Workloads()) {
    out << "workload=" << workload.name << " size=" << workload.defaults.size
        << " chunks=" << workload.defaults.chunks << " streams=" << workload.defaults.streams
        << " rules=" << workload.rules << " hazard=" << workload.hazard << " deep=" << workload.deep
        << " fresh_process=" << workload.fresh_process << " source=" << workload.source << "\n";
  }
}

}  // namespace traceanalyze::workloads
