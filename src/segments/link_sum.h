#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "segments/summary.h"
#include "segments/sums.h"

namespace traceanalyze {

// What the segments' copies show of each GPU's link. A segment with only pageable copies shows
// nothing, and should take the rates from one that has pinned ones.
class LinkSum {
 public:
  void Add(const SegmentSummary& segment);

  // That of the segment which shows most.
  ReferenceLink Of(const Device& device) const;
  // Whether some segment had to guess at what another one shows, and had copies that depend on it.
  bool IsWorthLending() const;
  void LendTo(Trace& segment) const;

 private:
  // How much a link's rates rest on: nothing measured, each direction alone, or both at once too.
  enum class Evidence : uint8_t { kNominal, kOneWay, kTwoWay };
  struct Link {
    std::map<Evidence, Foremost<ReferenceLink>> by_evidence;
    Evidence weakest_in_use = Evidence::kTwoWay;
  };

  std::map<std::pair<std::string, int64_t>, Link> links_;
};

}  // namespace traceanalyze
