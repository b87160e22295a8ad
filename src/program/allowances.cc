#include "program/allowances.h"

#include <algorithm>

namespace traceanalyze {

Allowances::Allowances(const Program& program) : program_(program) {
  for (const Allowance& allowance : program.trace.allowances) {
    auto& others = outermost_[{program.trace.strings[allowance.rule], allowance.thread}];
    if (others.empty() || others.back()->time.end < allowance.time.end)
      others.push_back(&allowance);
  }
}

bool Allowances::Excuse(std::string_view rule, CallIndex call) {
  if (call == kNone || outermost_.empty()) return false;
  const Trace& trace = program_.trace;
  const auto own = outermost_.find({rule, trace.calls[call].thread});
  if (own == outermost_.end()) return false;
  const Nanos start = trace.calls[call].time.start;
  const auto around = std::ranges::upper_bound(
      own->second, start, {}, [](const Allowance* allowance) { return allowance->time.end; });
  if (around == own->second.end() || (*around)->time.start > start) return false;

  if (!trace.segment.Owns(trace.calls[call])) return true;

  const Allowance& allowance = **around;
  const auto [position, is_new] = positions_.try_emplace(
      {allowance.rule, allowance.reason, program_.sites.KeyOf(call)}, excused_.size());
  if (is_new) {
    excused_.push_back({std::string(rule), std::string(trace.strings[allowance.reason]),
                        program_.sites.Describe(call)});
  }
  ++excused_[position->second].count;
  return true;
}

}  // namespace traceanalyze
