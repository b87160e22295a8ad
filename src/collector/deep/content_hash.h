#pragma once

#include <cstdint>
#include <optional>

namespace traceanalyze::collector {

enum class Mapping : uint8_t { kCertain, kDoubtful };

// XXH3 of some memory, or nothing if it is doubtful and some of it cannot be read. Above 1 MiB it
// is the XXH3 of each MiB's, which lets a few short-lived threads share the reading.
std::optional<uint64_t> HashMemory(uint64_t address, uint64_t bytes, Mapping mapping);

}  // namespace traceanalyze::collector
