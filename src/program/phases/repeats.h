// Repetition in a sequence of symbols, with no regard to what they stand for.
#pragma once

#include <span>
#include <vector>

#include "program/phases/loop.h"
#include "program/phases/symbols.h"

namespace traceanalyze {

// A loop as one symbol divides it, if that symbol occurs once in each iteration.
struct Repeat {
  std::vector<Index> marks;  // Where it occurs in the loop.
  Index period = 0;          // The usual distance between them.
  size_t covered = 0;        // By iterations of about that length.
  IssueSpan longest_run;     // Of such iterations, from its first mark to its last.
  IssueSpan sample;          // One from the middle of that run, from its mark to the next.

  bool IsUsual(Index length) const;
};

// The loops within `spans`, nested ones too. Several may be one loop, divided by different symbols.
std::vector<Repeat> FindRepeats(const Symbols& symbols, const IssueSpans& spans);

// Whether the program says that each mark is a step, or they only repeat.
enum class Marks : uint8_t { kDeclared, kRepeated };

// A step for each of `marks`, which lie within `spans`. A mark may be anywhere in its step, so the
// steps are cut where the loop's runs end. What a step has beyond the usual length is left out,
// and with declared marks only if it has twice that length. A run that reaches `margin` has no end.
std::vector<FoundLoop::Step> StepsAround(std::span<const Index> marks, const Symbols& symbols,
                                         const IssueSpans& spans, Marks kind, Index margin);

}  // namespace traceanalyze
