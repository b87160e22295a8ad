#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "symbols/elf_file.h"
#include "symbols/symbol.h"

namespace traceanalyze {

// What the file's DWARF says of each of the sorted `addresses`: an empty chain for one that it does
// not cover, and nothing at all if the file has no DWARF.
std::optional<std::vector<InlineChain>> ReadDebugInfo(const ElfFile& file,
                                                      std::span<const uint64_t> addresses);

}  // namespace traceanalyze
