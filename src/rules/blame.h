#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "analysis/replay/critical_path.h"
#include "rules/diagnosis.h"
#include "rules/rule.h"

namespace traceanalyze {

// The critical path's time within some interval, by what it was spent on and by whose fault.
struct PathTotals {
  std::array<Nanos, kPartKeys.size()> spent = {};      // Adds up to the interval.
  std::array<Nanos, kPartKeys.size()> blameless = {};  // With `caused`, so does this.
  std::vector<Nanos> in_function;                      // The blameless calls' time, by StringId.
  std::vector<Nanos> caused;                           // For each fault.
  std::vector<Nanos> staged;  // For each fault: its staging, which stays a part of its own.

  Nanos operator[](Part part) const { return spent[static_cast<size_t>(part)]; }
};

// Puts the critical path's time down to faults, by what their fixes would change: the time cut from
// a node, and of a wait that is dropped, as much as the work behind it could have used. So a long
// wait for useful kernels is their time, and only the idle spell after it is the wait's.
class Blame {
 public:
  Blame(const Evidence& evidence, std::span<const Fault> faults);

  // One for each of `times`, from a single walk of the path.
  std::vector<PathTotals> Within(const std::vector<Interval>& times) const;
  PathBreakdown BreakDown(const PathTotals& totals) const;

 private:
  static constexpr uint8_t kNobody = 0xff;

  struct Claim {
    Nanos on_node : 48 = 0;
    uint8_t node_fault = kNobody;
    uint8_t wait_fault = kNobody;
  };

  void Count(const CriticalPath::Stretch& stretch, Nanos spent, uint8_t fault, Nanos at_fault,
             PathTotals& totals) const;
  void ClaimFor(uint8_t fault, const Edit& unchanged, const Edit& fixed);

  const Evidence& evidence_;
  std::span<const Fault> faults_;
  CriticalPath path_;
  std::vector<Claim> claims_;  // For each link of the path.
};

}  // namespace traceanalyze
