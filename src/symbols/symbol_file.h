// Resolved frames, kept beside a process's file so that any machine can read them. They are not
// appended to it, because the process may still be writing.
#pragma once

#include <filesystem>

#include "symbols/recorded_stacks.h"

namespace traceanalyze {

std::filesystem::path SymbolFileOf(std::filesystem::path process_file);

// Fills in the frames that the file has. A missing or damaged file leaves some unresolved.
void LoadSymbols(const std::filesystem::path& file, RecordedStacks& stacks);

// Does nothing if the file cannot be written: the frames are then resolved again next time.
void StoreSymbols(const std::filesystem::path& file, const RecordedStacks& stacks);

}  // namespace traceanalyze
