#include "collector/stacks/python_frames.h"

#include <dlfcn.h>
#include <pthread.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>

#include "collector/stacks/python_objects.h"
#include "collector/stacks/stack_id.h"
#include "collector/system/memory_snapshot.h"

namespace traceanalyze::collector {
namespace {

struct LiveMemory {
  template <typename T>
  static T Read(uintptr_t address) {
    T value;
    std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof(value));
    return value;
  }
  static std::string_view Bytes(uintptr_t address, size_t bytes) {
    return {reinterpret_cast<const char*>(address), bytes};
  }
};

// Code that exec or a notebook compiles is soon freed, and the next lands at the same address,
// often with its strings. So this takes in the file's name and the start of the line table. Reading
// those touches more memory, and is spared for installed packages, whose code stays.
uint64_t FingerprintWithContents(PythonObjects<LiveMemory>& objects, uintptr_t code,
                                 std::span<uint64_t, PythonStack::kLastingCodes> lasting) {
  constexpr size_t kLineTableBytes = 32;
  uint64_t hash = objects.Fingerprint(code);
  uint64_t& known = lasting[hash % lasting.size()];
  if (known == hash) return hash;
  const std::string_view file = objects.File(code).units;
  if (file.find("-packages/") != std::string_view::npos) return known = hash;
  for (const std::string_view bytes : {file, objects.LineTable(code).substr(0, kLineTableBytes)}) {
    hash = MixWord(hash, XXH3_64bits(bytes.data(), bytes.size()));
  }
  return hash;
}

template <typename Pointer>
bool FindPythonSymbol(const char* name, Pointer& pointer) {
  pointer = reinterpret_cast<Pointer>(dlsym(RTLD_DEFAULT, name));
  return pointer != Pointer{};
}

}  // namespace

PythonInterpreter::PythonInterpreter() {
  const char* (*get_version)() = nullptr;
  if (!FindPythonSymbol("Py_GetVersion", get_version) &&
      !FindPythonSymbol("PyPy_GetVersion", get_version)) {
    return;
  }
  const std::string_view version = get_version();
  if (version.starts_with("3.") && FindPythonSymbol("_PyRuntime", runtime_) &&
      FindPythonSymbol("PyInterpreterState_Main", main_interpreter_) &&
      FindPythonSymbol("PyGILState_GetThisThreadState", this_thread_state_) &&
      (FindPythonSymbol("Py_IsFinalizing", is_finalizing_) ||
       FindPythonSymbol("_Py_IsFinalizing", is_finalizing_))) {
    layout_ = FindPythonLayout(static_cast<int>(std::strtol(&version[2], nullptr, 10)), runtime_);
  }
  if (!layout_) unknown_version_ = version.substr(0, version.find(" ("));
}

uintptr_t PythonInterpreter::ThisThread() const {
  // An exiting interpreter frees the state of its daemon threads without stopping them.
  if (!layout_ || is_finalizing_() != 0) return 0;
  return reinterpret_cast<uintptr_t>(this_thread_state_());
}

void PythonInterpreter::WalkOwn(uintptr_t this_thread, PythonStack& stack) const {
  stack.depth = stack.hash = 0;
  if (!layout_ || this_thread == 0) return;
  LiveMemory memory;
  PythonObjects objects(*layout_, memory);
  uintptr_t frame = objects.InnermostFrame(this_thread);
  for (size_t steps = 0; frame != 0 && steps < kMaxStackDepth;
       ++steps, frame = objects.Caller(frame)) {
    if (objects.IsEntryFrame(frame)) continue;
    const uintptr_t code = objects.CodeOf(frame);
    if (!objects.IsCode(code) || !objects.HasSource(code)) continue;
    const PythonStack::Frame found = {code,
                                      FingerprintWithContents(objects, code, stack.lasting_codes),
                                      objects.Instruction(frame, code).value_or(0)};
    stack.frames[stack.depth++] = found;
    stack.hash = MixWord(stack.hash, found.fingerprint + found.instruction);
  }
}

std::vector<PythonLine> PythonInterpreter::DescribeOwn(const PythonStack& stack) const {
  std::vector<PythonLine> lines;
  if (!layout_) return lines;
  LiveMemory memory;
  PythonObjects objects(*layout_, memory);
  for (const PythonStack::Frame& frame : std::span(stack.frames.data(), stack.depth)) {
    lines.push_back(objects.CopyCode(frame.code).LineAt(frame.instruction));
  }
  return lines;
}

GilLook PythonInterpreter::LookAtGil() const {
  const uintptr_t interpreter = MainInterpreter();
  if (!layout_ || interpreter == 0) return {};
  const uintptr_t locked = GilOwner(interpreter) + layout_->gil_locked;
  const uintptr_t collecting = interpreter + layout_->interpreter_collecting;
  MemorySnapshot memory;
  memory.Fetch({locked, collecting});
  GilLook look = {.collects_garbage = memory.Read<int>(collecting) == 1};
  if (memory.Read<int>(locked) == 1) {
    const uintptr_t holder = memory.Read(GilOwner(interpreter) + layout_->gil_holder);
    look.holder = PythonObjects(*layout_, memory).NativeId(holder);
  }
  return look;
}

// After `locked` and a counter come two conditions with their mutexes: one to take the GIL, and one
// on which a thread that was made to drop it waits for another to take it.
bool PythonInterpreter::IsGilFutex(uintptr_t address) const {
  const uintptr_t interpreter = MainInterpreter();
  if (!layout_ || interpreter == 0) return false;
  const uintptr_t first = GilOwner(interpreter) + layout_->gil_locked + 2 * sizeof(uint64_t);
  return address - first < 2 * (sizeof(pthread_cond_t) + sizeof(pthread_mutex_t));
}

uintptr_t PythonInterpreter::MainInterpreter() const {
  return layout_ && is_finalizing_() == 0 ? reinterpret_cast<uintptr_t>(main_interpreter_()) : 0;
}

uintptr_t PythonInterpreter::GilOwner(uintptr_t interpreter) const {
  return layout_ && layout_->minor_version >= 12 ? interpreter : runtime_;
}

}  // namespace traceanalyze::collector
