#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "analysis/replay/critical_path.h"
#include "rules/diagnosis.h"
#include "rules/host/tally.h"
#include "rules/rule.h"

namespace traceanalyze {

// The critical path's share of some time, by what it was spent on and by whose fault.
struct PathTotals : PartTimes {
  std::array<Nanos, kPartKeys.size()> blameless = {};  // With `caused`, this adds up to that time.
  std::vector<Nanos> in_function;                      // The blameless calls' time, by function.
  std::vector<Nanos> caused;                           // For each fault.
  std::vector<Nanos> staged;  // For each fault: its staging, which stays a part of its own.
  HostTally host;             // Of the blameless time in the host's code and in calls.

  void Add(const PathTotals& other);
};

// Some time whose share of the path is wanted, and the totals that it counts towards.
struct PathQuery {
  Interval time;
  PathTotals* totals = nullptr;
};

// Puts the critical path's time down to faults, by what their fixes would change: the time cut from
// a node, and of a wait that is dropped, as much as the work behind it could have used. So a long
// wait for useful kernels is their time, and only the idle spell after it is the wait's.
class Blame {
 public:
  Blame(const Evidence& evidence, std::span<const Fault> faults);

  PathTotals Nothing() const;
  // Answers all in a single walk of the path. The times of one list must not overlap.
  void Answer(std::vector<std::vector<PathQuery>> lists) const;
  // Frees the path, after which there are no more answers.
  void ForgetThePath();

  // What a fault's fix cuts from the host's own time on the path, which stays a part of its own.
  Nanos HostTimeOf(size_t fault) const { return host_time_[fault]; }
  PathBreakdown BreakDown(const PathTotals& totals) const;

 private:
  static constexpr uint8_t kNobody = 0xff;

  struct Claim {
    Nanos on_node : 48 = 0;
    uint8_t node_fault = kNobody;
    uint8_t wait_fault = kNobody;
  };

  void Count(const CriticalPath::Stretch& stretch, Interval time, uint8_t fault, Nanos at_fault,
             PathTotals& totals) const;
  void ClaimFor(uint8_t fault, const Edit& unchanged, const Edit& fixed);

  const Evidence& evidence_;
  std::span<const Fault> faults_;
  std::unique_ptr<CriticalPath> path_;
  std::vector<Claim> claims_;        // For each link of the path.
  std::vector<Nanos> host_time_;     // For each fault.
  std::vector<StringId> functions_;  // The names of the trace's calls.
  std::vector<Index> function_of_name_;
};

}  // namespace traceanalyze
