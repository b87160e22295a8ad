#pragma once

#include <cstdint>
#include <map>

#include "base/time.h"

namespace traceanalyze {

// How often each value occurs, from which quantiles follow as they would from a list.
class Distribution {
 public:
  void Add(double value, uint64_t times);
  // Rounds it by under one part in 4,000, which bounds the memory for any number of them.
  void AddRounded(Nanos value);
  void Add(const Distribution& other);

  uint64_t count() const { return count_; }
  double Quantile(double fraction) const;  // Zero if it is empty.
  double Median() const { return Quantile(0.5); }

 private:
  std::map<double, uint64_t> times_;
  uint64_t count_ = 0;
};

}  // namespace traceanalyze
