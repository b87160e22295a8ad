#include "segments/distribution.h"

#include <cmath>

namespace traceanalyze {

void Distribution::Add(double value, uint64_t times) {
  if (times == 0) return;
  times_[value] += times;
  count_ += times;
}

void Distribution::AddRounded(Nanos value) {
  constexpr int kBitsKept = 12;
  int exponent = 0;
  const double fraction = std::frexp(static_cast<double>(value), &exponent);
  Add(std::ldexp(std::round(std::ldexp(fraction, kBitsKept)), exponent - kBitsKept), 1);
}

void Distribution::Add(const Distribution& other) {
  for (const auto& [value, times] : other.times_) Add(value, times);
}

double Distribution::Quantile(double fraction) const {
  uint64_t passed = 0;
  for (const auto& [value, times] : times_) {
    passed += times;
    if (static_cast<double>(passed) >= fraction * static_cast<double>(count_)) return value;
  }
  return 0;
}

}  // namespace traceanalyze
