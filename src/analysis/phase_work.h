// The work that each phase issues, in the terms by which runs of different lengths are compared.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "program/program.h"

namespace traceanalyze {

// How a count is spread over a loop's steps, or over another phase's runs.
struct Pattern {
  double low = 0;  // The lower quartile.
  double median = 0;
  double high = 0;  // The lower quartile of those above the median; zero with fewer than two.
  double peak = 0;
  // The most by which any stretch of them differs from its share of the total. It is zero if all
  // are alike, and about one time's worth for periodic work.
  double swing = 0;
  double mean = 0;
};

inline constexpr std::array<std::string_view, 8> kPatternKeys = {
    "h2d_copies", "h2d_bytes", "d2h_copies",      "d2h_bytes",
    "p2p_copies", "p2p_bytes", "pageable_copies", "pageable_bytes"};

struct PhaseWork {
  Nanos host_time = 0;      // In which no thread was in a CUDA call.
  double step_kernels = 0;  // In the median step or run.
  std::array<Pattern, kPatternKeys.size()> patterns;
  // The part of each count that may belong to another phase: copies of a site, direction and rough
  // size that the longest loop has too or, in a set-up or teardown, any loop or interlude.
  std::array<double, kPatternKeys.size()> strays = {};
};

// One for each of the outline's phases.
std::vector<PhaseWork> MeasurePhaseWork(const Program& program);

}  // namespace traceanalyze
