#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "collector/stacks/stack_id.h"

namespace traceanalyze::collector {

// Recognises a stack that one thread has unwound before, at the cost of a load for each frame.
//
// An unwinder is a function of where it starts and of the words that it reads. If the thread is at
// the same depth as before and those words are unchanged, so is the stack. The stacks seen at one
// depth form a trie of such checks.
class StackMemo {
 public:
  // `start` must identify the innermost function and the address of its frame.
  std::optional<StackId> Find(uint64_t start) const;

  // `slots` are those of the thread's present stack, and at least one.
  void Remember(uint64_t start, std::span<const uintptr_t* const> slots, StackId id);

  // How much it holds, in entries of some 32 bytes.
  size_t size() const { return checks_.size() + first_check_.size(); }

 private:
  static constexpr uint32_t kEnd = UINT32_MAX;

  struct Check {
    const uintptr_t* slot;
    uintptr_t expected;
    uint32_t if_equal = kEnd;
    uint32_t otherwise = kEnd;
    StackId stack = kNoStack;  // Where if_equal is kEnd.
  };

  std::unordered_map<uint64_t, uint32_t> first_check_;
  std::vector<Check> checks_;
};

}  // namespace traceanalyze::collector
