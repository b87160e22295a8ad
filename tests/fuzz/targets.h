// Each target takes any bytes from a reader through to a report. It returns whether
// the input was accepted, and aborts if a Trace breaks its contract.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace traceanalyze::testing {

struct FuzzTarget {
  std::string_view name;
  bool (*run)(std::string_view input);
  std::vector<std::string> (*seeds)();
};

const std::vector<FuzzTarget>& FuzzTargets();

}  // namespace traceanalyze::testing
