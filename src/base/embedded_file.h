#pragma once

#include <string_view>

namespace traceanalyze {

// A file that traceanalyze_embed (cmake/Embed.cmake) built into the program.
struct EmbeddedFile {
  std::string_view name;  // Without its folder.
  std::string_view contents;
};

}  // namespace traceanalyze
