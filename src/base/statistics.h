#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace traceanalyze {

// The smallest value with at least `fraction` of the values at or below it. Reorders `values`,
// which must not be empty.
template <typename Value>
Value Quantile(std::vector<Value>& values, double fraction) {
  const auto rank = static_cast<size_t>(std::ceil(fraction * static_cast<double>(values.size())));
  const auto nth = values.begin() + (std::clamp<size_t>(rank, 1, values.size()) - 1);
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

}  // namespace traceanalyze
