#include "collector/stacks/python_text.h"

#include <algorithm>
#include <cstring>

namespace traceanalyze::collector {
namespace {

// Six bits a byte, the lowest first. The number's lowest bit is its sign.
int64_t SignedLineDelta(std::string_view bytes) {
  uint64_t value = 0;
  for (size_t at = 0; at < std::min<size_t>(bytes.size(), 6); ++at) {
    value |= uint64_t{bytes[at] & 0x3fU} << 6 * at;
    if ((bytes[at] & 0x40) == 0) break;
  }
  const auto size = static_cast<int64_t>(value >> 1);
  return (value & 1) != 0 ? -size : size;
}

}  // namespace

std::string PythonTextToUtf8(std::string_view units, size_t unit_size) {
  std::string utf8;
  for (size_t at = 0; at + unit_size <= units.size(); at += unit_size) {
    uint32_t point = 0;
    std::memcpy(&point, &units[at], unit_size);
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

// Each pair of bytes is a length of code and a change of line.
uint32_t LineInTableOf310(std::string_view table, int64_t first_line, int64_t instruction) {
  constexpr int8_t kNoLine = -128;
  int64_t line = first_line;
  for (size_t at = 0; instruction >= 0 && at + 1 < table.size(); at += 2) {
    const auto delta = static_cast<int8_t>(table[at + 1]);
    instruction -= static_cast<uint8_t>(table[at]);
    if (delta != kNoLine) line += delta;
    if (delta == kNoLine && instruction < 0) return 0;
  }
  return static_cast<uint32_t>(line);
}

// Only an entry's first byte has its top bit set. It holds the entry's form and length of code.
uint32_t LineInTableOf311(std::string_view table, int64_t first_line, int64_t instruction) {
  enum Form { kOneLine = 10, kNoColumns = 13, kLong = 14, kNoLine = 15 };
  int64_t line = first_line;
  for (size_t at = 0; instruction >= 0 && at < table.size(); ++at) {
    if ((table[at] & 0x80) == 0) continue;
    const int form = table[at] >> 3 & 15;
    instruction -= 2 * ((table[at] & 7) + 1);
    if (form == kNoColumns || form == kLong) line += SignedLineDelta(table.substr(at + 1));
    if (form >= kOneLine && form < kNoColumns) line += form - kOneLine;
    if (form == kNoLine && instruction < 0) return 0;
  }
  return static_cast<uint32_t>(line);
}

}  // namespace traceanalyze::collector
