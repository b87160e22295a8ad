#pragma once

#include <vector>

#include "base/large_vector.h"
#include "program/program.h"

namespace traceanalyze {

// Consecutive positions in the issued work, [first, last).
struct IssueSpan {
  Index first = 0;
  Index last = 0;

  Index size() const { return last - first; }
  bool empty() const { return first == last; }

  template <typename Predicate>
  Index Count(Predicate accept) const {
    Index count = 0;
    for (Index at = first; at < last; ++at) count += accept(at) ? 1 : 0;
    return count;
  }
  // The first position that is accepted, or `last`.
  template <typename Predicate>
  Index Find(Predicate accept) const {
    Index at = first;
    while (at < last && !accept(at)) ++at;
    return at;
  }
};

// Sorted, and without overlaps.
using IssueSpans = std::vector<IssueSpan>;

// One call that gave the GPU work.
struct Issue {
  CallIndex call = kNone;
  OpIndex first_op = kNone;
  OpIndex last_op = kNone;  // The last to end.
  Roles roles;              // Of the frames and the ranges around it.
};

// The calls from which phases are found, in their order: those of the busiest context, and of any
// others that take turns with it. Contexts that work side by side would blur each other's loops.
class IssuedWork {
 public:
  explicit IssuedWork(const Program& program);

  Index size() const { return issues_.size(); }
  const Issue& operator[](Index position) const { return issues_[position]; }
  const Call& CallAt(Index position) const { return trace_.calls[issues_[position].call]; }
  const Op& OpAt(Index position) const { return trace_.ops[issues_[position].first_op]; }

  // How many were issued before `moment`.
  Index IssuedBefore(Nanos moment) const;
  IssueSpan IssuedIn(Interval time) const {
    return {IssuedBefore(time.start), IssuedBefore(time.end)};
  }

  // The first in a segment's last margin, where the records end but the program does not. Else
  // kNone.
  Index LastMargin() const {
    return trace_.segment.IsLast() ? kNone : IssuedBefore(trace_.segment.own.end);
  }

  bool IsOf(ProcessIndex process) const { return of_process_[process]; }
  // Whether the range is of the same processes, and within the range that was asked for.
  bool Includes(const Range& range) const;

 private:
  void AddRolesOfRanges(const Meanings& meanings);

  const Trace& trace_;
  const Scope& scope_;
  std::vector<bool> of_process_;
  LargeVector<Issue> issues_;
};

}  // namespace traceanalyze
