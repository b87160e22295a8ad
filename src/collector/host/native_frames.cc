#include "collector/host/native_frames.h"

#include <dlfcn.h>

#include <algorithm>
#include <utility>

#include "collector/stacks/unwind.h"

namespace traceanalyze::collector {
namespace {

uintptr_t AddressOf(void* library, const char* symbol) {
  return reinterpret_cast<uintptr_t>(dlsym(library, symbol));
}

}  // namespace

NativeFrames::NativeFrames(StackTable& table)
    : table_(table),
      interpreter_function_(AddressOf(RTLD_DEFAULT, "Py_GetVersion")),
      interpreter_loop_(AddressOf(RTLD_DEFAULT, "_PyEval_EvalFrameDefault")) {
  // Asking the C library itself gives the variants that it chose for this processor, which have no
  // exported names, and not another library's wrappers.
  if (void* libc = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD)) {
    memory_entries_ = {AddressOf(libc, "memcpy"), AddressOf(libc, "memmove"),
                       AddressOf(libc, "memset")};
  }
}

// Some variants are a few instructions that jump into the long function after them.
AddressRange NativeFrames::BodyOf(uintptr_t entry) {
  constexpr uintptr_t kLongFunction = 192;
  constexpr uintptr_t kFarthestJump = 512;
  constexpr uintptr_t kAlignment = 16;
  for (uintptr_t at = entry; at < entry + kFarthestJump; at += kAlignment) {
    const AddressRange function = code_.Find(at).rule.function;
    if (function.size() >= kLongFunction) return {entry, function.end};
  }
  return code_.Find(entry).rule.function;
}

// The innermost frame too is given as the address after its instruction's first byte.
NativeFrames::Registers NativeFrames::Innermost(const StackCopy& copy) {
  return {copy.instruction + 1, copy.stack_pointer, copy.frame_pointer, copy.kept};
}

void NativeFrames::Refresh() {
  if (code_.Refresh()) by_hash_.clear();
}

NativePlace NativeFrames::Resolve(const StackCopy& copy, Python python) {
  Refresh();
  for (const uintptr_t entry : std::exchange(memory_entries_, {})) {
    memory_functions_.push_back(BodyOf(entry));
  }
  if (!Walk(copy, python)) return {.is_dropped = true};
  const auto is_here = [&](AddressRange function) { return function.Contains(copy.instruction); };
  return {.stack = Intern(),
          .is_moving_memory = std::ranges::any_of(memory_functions_, is_here),
          .is_in_cuda = is_in_cuda_};
}

std::vector<InterpreterCall> NativeFrames::FindInterpreterCalls(const StackCopy& copy) {
  std::vector<InterpreterCall> calls;
  if (interpreter_function_ == 0) return calls;
  Refresh();
  for (std::optional<Registers> frame = Innermost(copy); frame;) {
    const CodePlace place = code_.Find(frame->instruction - 1);
    const std::optional<Registers> caller = Caller(copy, place, *frame);
    if (caller && place.module != nullptr &&
        place.module->identity.Contains(interpreter_function_)) {
      calls.push_back(
          {{frame->kept.begin(), frame->kept.end()},
           {frame->stack_pointer, caller->stack_pointer + place.rule.lowest_saved_register},
           place.rule.function.Contains(interpreter_loop_)});
      calls.back().registers.push_back(frame->frame_pointer.value_or(0));
    }
    frame = caller;
  }
  return calls;
}

// Returns false if the copy is to be dropped.
bool NativeFrames::Walk(const StackCopy& copy, Python python) {
  return_addresses_.clear();
  modules_.clear();
  is_in_cuda_ = false;
  std::optional<Registers> frame = Innermost(copy);
  while (frame && return_addresses_.size() < kMaxStackDepth) {
    const CodePlace place = code_.Find(frame->instruction - 1);
    is_in_cuda_ |= place.is_cudas;
    if (python == Python::kMoved && place.is_cudas) return false;
    if (place.module != nullptr) {
      const LoadedModule& module = place.module->identity;
      if (python != Python::kNone && module.Contains(interpreter_function_)) break;
      if (!module.path.empty() && std::ranges::count(modules_, &module) == 0) {
        modules_.push_back(&module);
      }
    }
    const bool is_rounded =
        python != Python::kNone && return_addresses_.empty() && place.is_described;
    return_addresses_.push_back(is_rounded ? place.rule.function.start + 1 : frame->instruction);
    frame = Caller(copy, place, *frame);
  }
  return true;
}

std::optional<NativeFrames::Registers> NativeFrames::Caller(const StackCopy& copy,
                                                            const CodePlace& place,
                                                            const Registers& callee) {
  const FrameRule& rule = place.rule;
  std::optional<uintptr_t> end;
  if (rule.base == FrameRule::kStackPointer) {
    end = callee.stack_pointer + rule.end_from_base;
  } else if (rule.base == FrameRule::kFramePointer) {
    end = callee.frame_pointer
              ? *callee.frame_pointer + rule.end_from_base
              : GuessFrameEnd(copy, callee.stack_pointer + place.least_frame_bytes);
  }
  if (!end || *end <= callee.stack_pointer) return {};
  const uintptr_t return_address = copy.WordAt(*end - sizeof(uintptr_t)).value_or(0);
  if (return_address == 0) return {};

  // In an epilogue the saved value has been popped, and lies outside the copy.
  const auto is_saved = [&](int64_t at) { return at != 0 && *end + at >= callee.stack_pointer; };
  Registers caller = {return_address, *end, callee.frame_pointer, callee.kept};
  if (is_saved(rule.saved_frame_pointer)) {
    caller.frame_pointer = copy.WordAt(*end + rule.saved_frame_pointer);
  }
  for (size_t i = 0; i < caller.kept.size(); ++i) {
    if (is_saved(rule.saved_kept[i]))
      caller.kept[i] = copy.WordAt(*end + rule.saved_kept[i]).value_or(0);
  }
  return caller;
}

// The kernel does not give a blocked thread's frame pointer. The frame is then taken to end at the
// first word that could be a return address, past the locals, where stale ones lie.
std::optional<uintptr_t> NativeFrames::GuessFrameEnd(const StackCopy& copy, uintptr_t earliest) {
  constexpr uintptr_t kMostPushedArguments = 16 * sizeof(uintptr_t);
  for (uintptr_t end = earliest; end <= earliest + kMostPushedArguments; end += sizeof(uintptr_t)) {
    const std::optional<uintptr_t> word = copy.WordAt(end - sizeof(uintptr_t));
    if (word && code_.IsCode(*word)) return end;
  }
  return {};
}

StackId NativeFrames::Intern() {
  constexpr size_t kMaxStacks = 64 << 10;  // About 2 MiB.
  if (return_addresses_.empty()) return kNoStack;
  uint64_t hash = modules_.size();  // A library that has just been loaded is known only later.
  for (const uintptr_t address : return_addresses_) hash = MixWord(hash, address);
  if (by_hash_.size() == kMaxStacks) by_hash_.clear();
  StackId& stack = by_hash_[hash];
  if (table_.Knows(stack)) return stack;
  std::vector<LoadedModule> modules;
  modules.reserve(modules_.size());
  for (const LoadedModule* module : modules_) modules.push_back(*module);
  return stack = table_.AddNative(return_addresses_, modules);
}

}  // namespace traceanalyze::collector
