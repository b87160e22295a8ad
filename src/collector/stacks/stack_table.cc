#include "collector/stacks/stack_table.h"

#include <sys/stat.h>

#include <algorithm>
#include <vector>

namespace traceanalyze::collector {

StackId StackTable::AddNative(std::span<const uintptr_t> return_addresses) {
  return AddNative(return_addresses, FindLoadedModules(return_addresses));
}

StackId StackTable::AddNative(std::span<const uintptr_t> return_addresses,
                              std::span<const LoadedModule> modules) {
  const std::lock_guard lock(mutex_);
  ForgetIfFull();
  StackId stack = kNoStack;
  for (auto address = return_addresses.rbegin(); address != return_addresses.rend(); ++address) {
    const uintptr_t call = *address - 1;  // The return address may already be on the next line.
    const auto module = std::find_if(modules.begin(), modules.end(),
                                     [call](const LoadedModule& m) { return m.Contains(call); });
    stack = module == modules.end()
                ? Push(stack, {})
                : Push(stack, {.offset = call - module->bias, .module = ModuleId(*module)});
  }
  return stack;
}

StackId StackTable::AddPython(std::span<const PythonLine> lines) {
  const std::lock_guard lock(mutex_);
  ForgetIfFull();
  StackId stack = kNoStack;
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    stack = Push(stack, {.line = line->line,
                         .function = journal_.Intern(line->function),
                         .file = journal_.Intern(line->file),
                         .is_python = 1});
  }
  return stack;
}

uint64_t StackTable::ModuleId(const LoadedModule& module) {
  const auto [entry, is_new] =
      modules_.try_emplace({module.path, module.build_id}, modules_.size() + 1);
  if (is_new) {
    format::ModuleRecord record = {.id = entry->second, .path = journal_.Intern(module.path)};
    if (struct stat file; module.build_id.empty() && stat(module.path.c_str(), &file) == 0) {
      record.file_bytes = file.st_size;
      record.modified_seconds = file.st_mtime;
    }
    journal_.Define(record, module.build_id);
  }
  return entry->second;
}

// Forgetting only costs defining a stack again, under a new number.
void StackTable::ForgetIfFull() {
  if (frames_.size() + nodes_.size() < kMaxEntries) return;
  frames_.clear();
  nodes_.clear();
  journal_.Define(format::FreshStacksRecord{});
  first_known_.store(last_node_ + 1, std::memory_order_relaxed);
}

StackId StackTable::Push(StackId caller, format::FrameRecord frame) {
  uint32_t& frame_id =
      frames_[{frame.offset, frame.module, frame.line, frame.function, frame.file}];
  if (frame_id == 0) {
    frame.id = frame_id = ++last_frame_;
    journal_.Define(frame);
  }
  StackId& node = nodes_[uint64_t{caller} << 32 | frame_id];
  if (node == kNoStack) {
    node = ++last_node_;
    journal_.Define(format::StackNodeRecord{.id = node, .frame = frame_id, .caller = caller});
  }
  return node;
}

}  // namespace traceanalyze::collector
