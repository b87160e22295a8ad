#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "collector/output/journal.h"
#include "collector/stacks/loaded_modules.h"
#include "collector/stacks/python_stack.h"
#include "collector/stacks/stack_id.h"
#include "format/stack_records.h"

namespace traceanalyze::collector {

// Numbers the process's stacks, and defines each module, frame and node once. Thread-safe, and too
// slow to ask for every call. Stacks are given innermost first.
class StackTable {
 public:
  // Once it has this many frames and nodes, it forgets them all. They take about 8 MiB.
  static constexpr size_t kMaxEntries = 128 << 10;

  explicit StackTable(Journal& journal) : journal_(journal) {}

  StackId AddNative(std::span<const uintptr_t> return_addresses);
  // The same, with the modules that hold the addresses already found.
  StackId AddNative(std::span<const uintptr_t> return_addresses,
                    std::span<const LoadedModule> modules);
  StackId AddPython(std::span<const PythonLine> lines);

  // Whether a number that was cached may still be used. A ring soon drops the definitions of
  // forgotten stacks, so those must be added again. This is quick, and false for kNoStack.
  bool Knows(StackId stack) const { return stack >= first_known_.load(std::memory_order_relaxed); }

 private:
  void ForgetIfFull();
  uint64_t ModuleId(const LoadedModule& module);
  StackId Push(StackId caller, format::FrameRecord frame);

  Journal& journal_;
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, uint64_t> modules_;
  std::map<std::tuple<uint64_t, uint64_t, uint64_t, uint64_t, uint64_t>, uint32_t> frames_;
  std::unordered_map<uint64_t, StackId> nodes_;
  uint32_t last_frame_ = 0;
  StackId last_node_ = kNoStack;
  std::atomic<StackId> first_known_ = kNoStack + 1;
};

}  // namespace traceanalyze::collector
