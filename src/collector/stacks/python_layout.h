// Where CPython keeps what a stack walk reads, in bytes from the start of each 64-bit structure.
// A minor version never moves these. tests/stacks checks them against real interpreters.
#pragma once

#include <array>
#include <string_view>

namespace traceanalyze::collector {

struct PythonLayout {
  static constexpr int kAbsent = -1;

  // The same in every version.
  static constexpr int kObjectType = 8;
  static constexpr int kObjectLength = 16;
  static constexpr int kTypeBasicSize = 32;
  static constexpr int kBytesData = 32;
  static constexpr int kStringState = 32;
  static constexpr char kOwnedByCStack = 3;  // The interpreter's own entry frames.

  std::string_view version;

  // From PyThreadState to the innermost frame, by way of a _PyCFrame in 3.11 and 3.12.
  int thread_frame;
  int cframe_frame;

  int frame_caller;
  int frame_code;
  int frame_instruction;  // An index in 3.10, and then a pointer.
  int frame_owner;

  int code_size;  // From 3.11 the instructions follow.
  int code_file;
  int code_name;
  int code_first_line;
  int code_line_table;

  int ascii_data;
  int unicode_data;
};

// clang-format off
inline constexpr std::array<PythonLayout, 4> kPythonLayouts = {{
    // version  thread   frame            code                      strings
    {"3.10.",   24, -1,  24, 32, 96, -1,  176, 104, 112, 40, 120,   48, 72},
    {"3.11.",   56,  8,  48, 32, 56, -1,  184, 112, 128, 72, 136,   48, 72},
    {"3.12.",   56,  0,   8,  0, 56, 70,  192, 112, 128, 68, 136,   40, 56},
    {"3.13.",   72, -1,   8,  0, 56, 70,  200, 112, 128, 68, 136,   40, 56},
}};
// clang-format on

}  // namespace traceanalyze::collector
