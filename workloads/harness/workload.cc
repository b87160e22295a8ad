#include "harness/workload.h"

#include <algorithm>

namespace traceanalyze::workloads {
namespace {

std::vector<Workload>& Registry() {
  static std::vector<Workload> workloads;
  return workloads;
}

}  // namespace

Registration::Registration(Workload workload, std::string_view source) {
  workload.source = source.substr(source.rfind("workloads/"));
  const auto place = std::ranges::upper_bound(Registry(), workload.source, {}, &Workload::source);
  Registry().insert(place, workload);
}

const std::vector<Workload>& Workloads() { return Registry(); }

}  // namespace traceanalyze::workloads
