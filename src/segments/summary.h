#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/phase_work.h"
#include "hazards/hazard.h"
#include "program/ranks/exchanges.h"
#include "rules/diagnose.h"
#include "segments/distribution.h"

namespace traceanalyze {

// What adding up a phase takes, beyond its diagnosis.
struct PhaseFacts {
  Distribution step_lengths;
  // Of a loop that only repetition shows: the names of those that most of its steps have. It is
  // known again by them, since its own name depends on where its steps are taken to begin.
  std::set<std::string> operations;
  PhaseWork work;
};

// What is kept of a segment. It points to none of its records.
struct SegmentSummary {
  Trace trace;  // With no records.
  Interval window;
  IntervalSet uncaptured;
  bool matches_range = false;
  bool has_host_samples = false;

  Diagnosis diagnosis;
  std::vector<PhaseFacts> phases;
  std::vector<Hazard> hazards;
  std::vector<std::string> notes;
  Exchanges exchanges;
};

SegmentSummary SummarizeSegment(const Trace& segment, const std::optional<std::string>& range,
                                const DiagnosisOptions& options);

}  // namespace traceanalyze
