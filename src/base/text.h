// Users' text, made fit for a terminal.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace traceanalyze {

// Valid UTF-8 on one line that cannot command a terminal: control characters, direction overrides
// and stray bytes become visible escapes such as \n and \x1b. Everything else is unchanged.
std::string Printable(std::string_view text);

// The rest take Printable text, and count the columns that it fills.
size_t Columns(std::string_view text);
std::string PadRight(std::string_view text, size_t columns);
std::string PadLeft(std::string_view text, size_t columns);

// Puts an ellipsis in place of the middle of a text that is too wide.
std::string Elide(std::string_view text, size_t columns);

// Breaks a text at spaces. A word too wide for a line is elided, and a number stays with its unit.
std::vector<std::string> Wrap(std::string_view text, size_t columns, size_t first_line_columns);

}  // namespace traceanalyze
