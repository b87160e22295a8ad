#include "base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace traceanalyze {
namespace {

struct Character {
  char32_t code = 0;
  size_t bytes = 1;
  bool valid = false;
};

Character FirstCharacter(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text.front());
  const size_t bytes = std::countl_one(lead);
  if (bytes == 0) return {lead, 1, true};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return {lead};
  char32_t code = lead & (0x7fU >> bytes);
  for (const char next : text.substr(1, bytes - 1)) {
    if ((next & 0xc0) != 0x80) return {lead};
    code = code << 6 | (next & 0x3f);
  }
  constexpr std::array<char32_t, 5> kLeastOfLength = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  if (code < kLeastOfLength[bytes] || code > 0x10ffff || is_surrogate) return {lead};
  return {code, bytes, true};
}

// Controls, line and paragraph separators, and what reverses the direction of writing.
bool IsControl(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

// The main East Asian and emoji blocks. wcwidth would make a report depend on the locale.
bool IsWide(char32_t code) {
  return (code >= 0x2e80 && code <= 0xd7a3) || (code >= 0xff01 && code <= 0xff60) ||
         (code >= 0x1f300 && code <= 0x3fffd);
}

// The length in bytes of the longest start of `text` that fills at most `columns`.
size_t BytesFilling(std::string_view text, size_t columns) {
  size_t bytes = 0;
  while (bytes < text.size()) {
    const Character next = FirstCharacter(text.substr(bytes));
    const size_t width = IsWide(next.code) ? 2 : 1;
    if (width > columns) break;
    columns -= width;
    bytes += next.bytes;
  }
  return bytes;
}

// Whether the space at `space` stands between a number and one of the units of units.h.
bool JoinsUnit(std::string_view text, size_t space) {
  constexpr std::array<std::string_view, 12> kUnits = {"ns",  "µs",  "ms",  "s",  "B",  "KiB",
                                                       "MiB", "GiB", "TiB", "kB", "MB", "GB"};
  if (space == 0 || !absl::ascii_isdigit(text[space - 1])) return false;
  const std::string_view rest = text.substr(space + 1);
  return std::ranges::count(kUnits, rest.substr(0, rest.find_first_of(" ,.;:)/"))) > 0;
}

}  // namespace

std::string Printable(std::string_view text) {
  if (std::ranges::all_of(text, absl::ascii_isprint)) return std::string(text);
  std::string result;
  while (!text.empty()) {
    const Character next = FirstCharacter(text);
    if (next.valid && !IsControl(next.code)) {
      result += text.substr(0, next.bytes);
    } else if (next.code == '\n') {
      result += "\\n";
    } else if (next.bytes == 1) {
      absl::StrAppendFormat(&result, "\\x%02x", static_cast<uint32_t>(next.code));
    } else {
      absl::StrAppendFormat(&result, "\\u%04x", static_cast<uint32_t>(next.code));
    }
    text.remove_prefix(next.bytes);
  }
  return result;
}

size_t Columns(std::string_view text) {
  size_t columns = 0;
  while (!text.empty()) {
    const Character next = FirstCharacter(text);
    columns += IsWide(next.code) ? 2 : 1;
    text.remove_prefix(next.bytes);
  }
  return columns;
}

std::string PadRight(std::string_view text, size_t columns) {
  return std::string(text).append(columns - std::min(columns, Columns(text)), ' ');
}

std::string PadLeft(std::string_view text, size_t columns) {
  return std::string(columns - std::min(columns, Columns(text)), ' ').append(text);
}

std::string Elide(std::string_view text, size_t columns) {
  if (Columns(text) <= columns) return std::string(text);
  if (columns == 0) return "";
  const size_t tail_columns = (columns - 1) / 3;
  const std::string_view head = text.substr(0, BytesFilling(text, columns - 1 - tail_columns));
  std::string_view tail = text.substr(BytesFilling(text, Columns(text) - tail_columns));
  if (Columns(tail) > tail_columns) tail.remove_prefix(FirstCharacter(tail).bytes);
  return absl::StrFormat("%s…%s", head, tail);
}

std::vector<std::string> Wrap(std::string_view text, size_t columns, size_t first_line_columns) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const size_t room = lines.empty() ? first_line_columns : columns;
    size_t end = BytesFilling(text, room);
    if (end < text.size()) {
      end = text.rfind(' ', end);
      if (end != std::string_view::npos && JoinsUnit(text, end)) end = text.rfind(' ', end - 1);
      if (end == std::string_view::npos) end = std::min(text.find(' '), text.size());
    }
    lines.push_back(Elide(text.substr(0, end), room));
    text.remove_prefix(std::min(text.find_first_not_of(' ', end), text.size()));
  }
  return lines;
}

}  // namespace traceanalyze
