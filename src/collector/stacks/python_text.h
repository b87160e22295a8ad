// CPython's strings and line tables. Its own functions for these allocate, which needs the GIL, or
// follow pointers that may be stale. These take any bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace traceanalyze::collector {

// `units` holds characters of `unit_size` bytes each: 1, 2 or 4.
std::string PythonTextToUtf8(std::string_view units, size_t unit_size);

// The line of the instruction at a byte offset, or zero if it has none.
uint32_t LineInTableOf310(std::string_view table, int64_t first_line, int64_t instruction);
uint32_t LineInTableOf311(std::string_view table, int64_t first_line, int64_t instruction);

}  // namespace traceanalyze::collector
