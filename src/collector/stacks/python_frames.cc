#include "collector/stacks/python_frames.h"

#include <dlfcn.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "collector/stacks/python_layout.h"
#include "collector/stacks/stack_id.h"

namespace traceanalyze::collector {
namespace {

template <typename T = const char*>
T PythonField(const char* object, ptrdiff_t offset) {
  T value;
  std::memcpy(&value, object + offset, sizeof(value));
  return value;
}

template <typename Pointer>
bool FindPythonSymbol(const char* name, Pointer& pointer) {
  pointer = reinterpret_cast<Pointer>(dlsym(RTLD_DEFAULT, name));
  return pointer != nullptr;
}

struct PythonText {
  std::string_view units;
  size_t unit_size = 1;
};

// Asking CPython for UTF-8 would allocate, which needs the GIL. The compiler's strings are compact:
// their characters follow the header. Any other reads as empty.
PythonText TextOf(const char* string, const PythonLayout& layout) {
  const auto state = PythonField<uint8_t>(string, PythonLayout::kStringState);
  const size_t unit_size = state >> 2 & 7;
  const bool is_compact = (state & 0x20) != 0;
  const bool is_ascii = (state & 0x40) != 0;
  if (!is_compact) return {};
  const auto length = PythonField<size_t>(string, PythonLayout::kObjectLength);
  return {{string + (is_ascii ? layout.ascii_data : layout.unicode_data), length * unit_size},
          unit_size};
}

std::string ToUtf8(PythonText text) {
  std::string utf8;
  for (size_t at = 0; at < text.units.size(); at += text.unit_size) {
    uint32_t point = 0;
    std::memcpy(&point, &text.units[at], text.unit_size);
    // U+DC80 to U+DCFF stand for the bytes of a file name that are not UTF-8.
    if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff)) {
      utf8 += static_cast<char>(point);
      continue;
    }
    const int trailing = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    utf8 += static_cast<char>(0xff80 >> trailing | point >> 6 * trailing);
    for (int rest = trailing - 1; rest >= 0; --rest) {
      utf8 += static_cast<char>(0x80 | (point >> 6 * rest & 0x3f));
    }
  }
  return utf8;
}

}  // namespace

PythonInterpreter::PythonInterpreter() {
  const char* (*get_version)() = nullptr;
  if (!FindPythonSymbol("Py_GetVersion", get_version) &&
      !FindPythonSymbol("PyPy_GetVersion", get_version)) {
    return;
  }
  const std::string_view version = get_version();
  const auto* layout = std::find_if(
      kPythonLayouts.begin(), kPythonLayouts.end(),
      [version](const PythonLayout& known) { return version.starts_with(known.version); });
  const char* type_type = nullptr;
  // Free-threaded and reference-tracing builds have larger object headers, and fail the last two.
  if (layout != kPythonLayouts.end() && FindPythonSymbol("PyType_Type", type_type) &&
      FindPythonSymbol("PyCode_Type", code_type_) &&
      FindPythonSymbol("PyCode_Addr2Line", line_of_instruction_) &&
      FindPythonSymbol("PyGILState_GetThisThreadState", this_thread_state_) &&
      (FindPythonSymbol("Py_IsFinalizing", is_finalizing_) ||
       FindPythonSymbol("_Py_IsFinalizing", is_finalizing_)) &&
      PythonField(code_type_, PythonLayout::kObjectType) == type_type &&
      PythonField<int64_t>(code_type_, PythonLayout::kTypeBasicSize) == layout->code_size) {
    layout_ = layout;
  } else {
    unknown_version_ = version.substr(0, version.find(" ("));
  }
}

const char* PythonInterpreter::InnermostFrame() const {
  // An exiting interpreter frees the state of its daemon threads without stopping them.
  if (layout_ == nullptr || is_finalizing_() != 0) return nullptr;
  const char* thread = this_thread_state_();
  if (thread == nullptr) return nullptr;
  const char* frame = PythonField(thread, layout_->thread_frame);
  if (frame == nullptr || layout_->cframe_frame == PythonLayout::kAbsent) return frame;
  return PythonField(frame, layout_->cframe_frame);
}

// Code that exec or a notebook compiles is soon freed, and the next lands at the same address. So
// this also takes in the file's name and the start of the line table.
uint64_t PythonInterpreter::Fingerprint(const char* code) const {
  constexpr size_t kLineTableBytes = 32;
  const std::string_view file = TextOf(PythonField(code, layout_->code_file), *layout_).units;
  const char* table = PythonField(code, layout_->code_line_table);
  const auto table_bytes = PythonField<size_t>(table, PythonLayout::kObjectLength);
  const auto first_line = PythonField<uint32_t>(code, layout_->code_first_line);
  uint64_t hash = MixWord(reinterpret_cast<uintptr_t>(code), table_bytes << 32 | first_line);
  hash = MixWord(hash, PythonField<uint64_t>(code, layout_->code_name));
  hash = MixWord(hash, XXH3_64bits(file.data(), file.size()));
  return MixWord(
      hash, XXH3_64bits(table + PythonLayout::kBytesData, std::min(table_bytes, kLineTableBytes)));
}

void PythonInterpreter::Walk(PythonStack& stack) const {
  stack.depth = 0;
  stack.hash = 0;
  for (const char* frame = InnermostFrame(); frame != nullptr && stack.depth < kMaxStackDepth;
       frame = PythonField(frame, layout_->frame_caller)) {
    if (layout_->frame_owner != PythonLayout::kAbsent &&
        frame[layout_->frame_owner] == PythonLayout::kOwnedByCStack) {
      continue;
    }
    const char* code = PythonField(frame, layout_->frame_code);
    if (code == nullptr || PythonField(code, PythonLayout::kObjectType) != code_type_) continue;
    if (PythonField<int>(code, layout_->code_first_line) == 0) continue;  // 3.13 has such shims.
    const bool counts_instructions = layout_ == &kPythonLayouts.front();
    const int instruction =
        counts_instructions
            ? 2 * PythonField<int>(frame, layout_->frame_instruction)
            : static_cast<int>(PythonField(frame, layout_->frame_instruction) - code) -
                  layout_->code_size;
    stack.frames[stack.depth++] = {code, instruction};
    stack.hash = MixWord(stack.hash, Fingerprint(code) + instruction);
  }
}

// PyCode_Addr2Line only reads the line table; CPython's fault handler calls it without the GIL too.
PythonLine PythonInterpreter::Describe(const PythonStack::Frame& frame) const {
  const int line = line_of_instruction_(frame.code, frame.instruction);
  return {.function = ToUtf8(TextOf(PythonField(frame.code, layout_->code_name), *layout_)),
          .file = ToUtf8(TextOf(PythonField(frame.code, layout_->code_file), *layout_)),
          .line = static_cast<uint32_t>(std::max(line, 0))};
}

}  // namespace traceanalyze::collector
