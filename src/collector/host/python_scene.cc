#include "collector/host/python_scene.h"

namespace traceanalyze::collector {

void PythonScene::BeginRound() {
  gil_ = python_.LookAtGil();
  gil_holder_stack_.reset();
}

PythonPlace PythonScene::PlaceOf(pid_t thread) {
  if (stacks_ == nullptr || !has_python()) return {};
  watcher_.Walk(thread, walked_);
  return InternWalked();
}

PythonPlace PythonScene::PlaceOfEmployer() {
  const uintptr_t employer = stacks_ != nullptr ? stacks_->employer() : 0;
  if (employer == 0) return {};
  watcher_.WalkState(employer, walked_);
  return InternWalked();
}

StackId PythonScene::StackOfGilHolder() {
  if (!gil_holder_stack_) {
    gil_holder_stack_ = gil_.holder != 0 ? PlaceOf(gil_.holder).stack : kNoStack;
  }
  return *gil_holder_stack_;
}

PythonPlace PythonScene::InternWalked() {
  constexpr size_t kMaxStacks = 64 << 10;  // About 2 MiB.
  if (walked_.depth == 0) return {};
  if (by_hash_.size() == kMaxStacks) by_hash_.clear();
  StackId& stack = by_hash_[walked_.hash];
  StackTable& table = stacks_->table();
  if (!table.Knows(stack)) stack = table.AddPython(watcher_.Describe(walked_));
  return {stack, walked_.RecordedInstruction()};
}

}  // namespace traceanalyze::collector
