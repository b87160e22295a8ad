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

struct Assumptions {
  bool is_paced = false;  // Steps start when something outside the program says. It holds for all.
  std::vector<Assumption> what_ifs;
};

// Throws Error if a text is not an assumption, or is one that no machine could meet.
Assumptions ParseAssumptions(std::span<const std::string> texts);

// Throws Error if the program has no steps that could be paced.
void RequireALoop(Index longest_loop);

// With one engine there are two answers, one for each order of issue. Throws Error if the trace has
// nothing that the assumption could apply to.
std::vector<WhatIf> Answer(const Assumption& assumption, const Evidence& evidence,
                           std::span<const Fault> faults, const Forecaster& forecaster);

}  // namespace traceanalyze
