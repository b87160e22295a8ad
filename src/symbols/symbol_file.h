// Resolved frames, kept beside a process's file so that any machine can read them. They are not
// appended to it, because the process may still be writing.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>

#include "symbols/symbol.h"

namespace traceanalyze {

using SymbolsByFrame = std::map<uint64_t, InlineChain>;

std::filesystem::path SymbolFileOf(std::filesystem::path process_file);

// A missing file gives none, and a damaged one those that are intact.
SymbolsByFrame LoadSymbols(const std::filesystem::path& file);

// Does nothing if the file cannot be written: the frames are then resolved again next time.
void StoreSymbols(const std::filesystem::path& file, const SymbolsByFrame& symbols);

}  // namespace traceanalyze
