#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "segments/distribution.h"
#include "segments/sums.h"

namespace traceanalyze {

// One rule's findings, over all segments. Its figures add up. Its words and its example are those
// of the segment in which it blocks longest, and so are each site's.
class FindingSum {
 public:
  void Add(size_t segment, const Finding& finding);

  // A note, with every rule that it needed anywhere. Nothing if only margins have it.
  std::optional<Finding> Total(std::span<const PhaseDiagnosis> phases) const;
  size_t segment_of_example() const { return segment_of_example_.value.value_or(0); }

 private:
  struct SiteSum {
    Foremost<FindingSite> words;
    FindingSite figures = {.saving = {Estimate()}};
    size_t number = 0;  // In the order of their appearance.
  };
  // A saving for each step is the median over the steps that have the fault.
  struct StepSavings {
    Distribution length;
    Distribution latency;
  };

  std::vector<FindingSite> TotalSites(std::span<const PhaseDiagnosis> phases) const;

  Foremost<Finding> words_;
  Foremost<size_t> segment_of_example_;
  Finding figures_ = {.saving = {Estimate()}};
  std::map<std::string, SiteSum> sites_;
  std::map<Index, StepSavings> step_savings_;
};

}  // namespace traceanalyze
