#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "rules/diagnosis.h"

namespace traceanalyze {

// What a segment expects once the warnings are fixed. Which findings are warnings is known only
// after all segments are added up, so this little of each is kept until then.
class Outlook {
 public:
  // `phases` has the number of each of its phases among those of all segments, or kNone.
  Outlook(const Diagnosis& segment, std::vector<Index> phases);

  // Whether it fixed just those of its findings.
  bool AgreesWith(std::span<const std::string> warnings) const;
  // The same segment's, from a diagnosis that does.
  Outlook Revised(const Diagnosis& segment) const { return {segment, numbers_}; }

  // Sets the whole's predicted durations and floors, and its phases' own.
  static void AddUp(std::span<const Outlook> outlooks, Diagnosis& whole);

 private:
  struct OfPhase {
    std::optional<Nanos> saving;
    TimePart floor;
    uint64_t steps = 0;
    Nanos median = 0;
    std::optional<Estimate> fixed_median;
  };

  static void AddUpPhase(std::span<const OfPhase> parts, PhaseDiagnosis& whole);

  std::vector<std::pair<std::string, Severity>> findings_;
  Prediction local_;
  Prediction unchecked_;
  Prediction fixed_;
  Nanos saving_ = 0;
  TimePart floor_;
  std::vector<Index> numbers_;
  std::vector<OfPhase> phases_;
};

}  // namespace traceanalyze
