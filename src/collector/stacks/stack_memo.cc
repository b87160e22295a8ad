#include "collector/stacks/stack_memo.h"

#include "collector/stacks/unwind.h"

namespace traceanalyze::collector {

std::optional<StackId> StackMemo::Find(uint64_t start) const {
  const auto first = first_check_.find(start);
  if (first == first_check_.end()) return std::nullopt;
  for (uint32_t at = first->second; at != kEnd;) {
    const Check& check = checks_[at];
    if (ReadStackWord(check.slot) != check.expected) {
      at = check.otherwise;
    } else if (check.if_equal == kEnd) {
      return check.stack;
    } else {
      at = check.if_equal;
    }
  }
  return std::nullopt;
}

// The same words were read, in the same order, for as long as they held the same values. So the
// new path leaves the trie just where Find gave up.
void StackMemo::Remember(uint64_t start, std::span<const uintptr_t* const> slots, StackId id) {
  uint32_t* link = &first_check_.try_emplace(start, kEnd).first->second;
  while (*link != kEnd) {
    Check& check = checks_[*link];
    if (ReadStackWord(check.slot) != check.expected) {
      link = &check.otherwise;
      continue;
    }
    if (check.if_equal == kEnd) return;
    if (slots.size() > 1 && check.slot == slots.front()) slots = slots.subspan(1);
    link = &check.if_equal;
  }

  *link = checks_.size();
  for (const uintptr_t* slot : slots) {
    checks_.push_back({slot, ReadStackWord(slot), static_cast<uint32_t>(checks_.size() + 1)});
  }
  checks_.back().if_equal = kEnd;
  checks_.back().stack = id;
}

}  // namespace traceanalyze::collector
