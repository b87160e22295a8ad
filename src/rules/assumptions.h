// What-ifs, as typed after --assume: "fix=pageable-copy+host-sync,streams=4,engines=1,link=50GB/s".
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rules/diagnosis.h"
#include "rules/forecast.h"

namespace traceanalyze {

struct Assumption {
  std::string text;
  std::vector<const Rule*> fixes;
  std::optional<uint32_t> streams;
  std::optional<uint32_t> engines;
  std::optional<double> link_bytes_per_second;
};

// Throws Error if the text is not an assumption, or is one that no machine could meet.
Assumption ParseAssumption(std::string_view text);

// With one engine there are two answers, one for each order of issue. Throws Error if the trace has
// nothing that the assumption could apply to.
std::vector<WhatIf> Answer(const Assumption& assumption, const Evidence& evidence,
                           std::span<const Fault> faults, const Forecaster& forecaster);

}  // namespace traceanalyze
