// Options whose value is a number with a unit. Each function throws Error, naming the option.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/time.h"

namespace traceanalyze {

std::optional<Nanos> TimeOption(const char* option, const std::optional<std::string>& value);

// "64K", "2G" or "2GiB": powers of 1024.
std::optional<uint64_t> SizeOption(const char* option, const std::optional<std::string>& value);

}  // namespace traceanalyze
