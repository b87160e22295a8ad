#pragma once

#include <cstdint>
#include <optional>

namespace traceanalyze::collector {

// XXH3 of memory that is known to be mapped.
uint64_t HashMemory(uint64_t address, uint64_t bytes);

// The same of any address, or nothing if some of it cannot be read.
std::optional<uint64_t> TryHashMemory(uint64_t address, uint64_t bytes);

}  // namespace traceanalyze::collector
