#include "compare/json_file.h"

#include <absl/strings/str_format.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <string_view>
#include <vector>

namespace traceanalyze {
namespace {

constexpr int kDeepestJson = 32;

// JSON can spell any UTF-16 unit as an escape, which spares a conversion.
std::string EscapedFromUtf16(std::string_view bytes, bool big_endian) {
  std::string text;
  for (size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const unsigned unit = static_cast<unsigned char>(bytes[i + (big_endian ? 0 : 1)]) << 8U |
                          static_cast<unsigned char>(bytes[i + (big_endian ? 1 : 0)]);
    if (unit < 0x80) {
      text += static_cast<char>(unit);
    } else {
      absl::StrAppendFormat(&text, "\\u%04x", unit);
    }
  }
  return text;
}

}  // namespace

std::string ReadSmallText(const std::filesystem::path& file) {
  std::ifstream in(file, std::ios::binary);
  std::string text;
  std::array<char, 64 * kKiB> block;
  while (in && text.size() <= kLargestJsonFile) {
    in.read(block.data(), block.size());
    text.append(block.data(), in.gcount());
  }
  if (!in.eof()) {
    const std::string cause =
        in ? "it is over " + FormatBytes(kLargestJsonFile) : std::strerror(errno);
    throw Error(ExitCode::kUnusableInput, "cannot read " + file.string() + ": " + cause,
                "Check the file's name.");
  }
  const bool big_endian = text.starts_with("\xfe\xff");
  if (!big_endian && !text.starts_with("\xff\xfe")) return text;
  return EscapedFromUtf16(std::string_view(text).substr(2), big_endian);
}

Json ParseJsonText(const std::string& text, const std::string& name, ExitCode code) {
  std::vector<std::set<std::string>> keys;  // Of each object that is open.
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth > kDeepestJson) {
      throw Error(code, name + " is nested too deeply", "Check that it is the right file.");
    }
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key && !keys.back().insert(value.get<std::string>()).second) {
      throw Error(code, name + " has the key " + CompactJson(value) + " twice in one object",
                  "Remove one of them.");
    }
    return true;
  };
  try {
    return Json::parse(text, watch, true, true);
  } catch (const Json::exception& error) {
    throw Error(code, name + " is not valid JSON: " + JsonComplaint(error),
                "Mend it there, or write it again.");
  }
}

std::string JsonComplaint(const std::exception& error) {
  const std::string_view message = error.what();
  const size_t tag_end = message.find("] ");
  return std::string(message.substr(tag_end == std::string_view::npos ? 0 : tag_end + 2, 200));
}

}  // namespace traceanalyze
