// Reads the calling thread's Python frames straight from CPython's memory.
//
// This needs no GIL. A thread's frames change only when that thread runs Python, and it is busy
// calling us. They keep their code objects alive, and what is read of those never changes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "collector/stacks/unwind.h"

namespace traceanalyze::collector {

// Innermost first. Valid until the thread returns to Python.
struct PythonStack {
  struct Frame {
    const char* code;
    int instruction;  // In bytes.
  };
  size_t depth = 0;
  std::array<Frame, kMaxStackDepth> frames;
  uint64_t hash = 0;  // Equal for equal stacks.
};

struct PythonLine {
  std::string function;
  std::string file;
  uint32_t line = 0;
};

struct PythonLayout;

class PythonInterpreter {
 public:
  // Looks for an interpreter in this process.
  PythonInterpreter();

  // The version of an interpreter that is present but cannot be read, such as "3.9.2".
  const std::optional<std::string>& unknown_version() const { return unknown_version_; }

  // Leaves `stack` empty without a known interpreter, or on a thread that is not running Python.
  void Walk(PythonStack& stack) const;

  PythonLine Describe(const PythonStack::Frame& frame) const;

 private:
  const char* InnermostFrame() const;
  uint64_t Fingerprint(const char* code) const;

  const PythonLayout* layout_ = nullptr;
  std::optional<std::string> unknown_version_;
  const char* code_type_ = nullptr;
  int (*is_finalizing_)() = nullptr;
  const char* (*this_thread_state_)() = nullptr;
  int (*line_of_instruction_)(const char*, int) = nullptr;
};

}  // namespace traceanalyze::collector
