#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "report/report.h"
#include "segments/finding_sum.h"
#include "segments/link_sum.h"
#include "segments/outlook.h"
#include "segments/phase_sum.h"
#include "segments/places.h"

namespace traceanalyze {

// The figures of a recording's segments, added up. It draws no conclusion from them.
class RecordingSum {
 public:
  // Takes each segment in turn.
  void Add(SegmentSummary segment);

  // All that needs no knowledge of the warnings. The findings are in the order of their rules.
  Diagnosis Total() const;
  Nanos CapturedTime() const { return window.duration() - uncaptured.duration(); }

  Trace trace;  // With no records. Its launch audits are yet to be counted.
  Interval window;
  IntervalSet uncaptured;
  Nanos between_segments = 0;  // Between a range's matches, where no segment saw both.
  bool matches_range = false;
  bool has_host_samples = false;
  std::vector<std::string> notes;
  std::vector<Hazard> hazards;
  LinkSum links;
  std::vector<PhaseSum> phases;
  std::map<std::string, FindingSum> findings;
  std::map<std::string, FindingSum> setup_findings;

  // For each segment.
  std::vector<Interval> windows;
  std::vector<Outlook> outlooks;

  // Those of the last segment that has collectives, which are the ones that `merge` matches.
  Exchanges exchanges;
  std::optional<Interval> time_of_ranks;

 private:
  void AddRecordingFacts(const SegmentSummary& segment);
  void AddWindow(const SegmentSummary& segment);
  std::vector<Index> AddPhases(const SegmentSummary& segment);
  void AddFigures(const SegmentSummary& segment);

  Places places_;
  Diagnosis figures_ = {.unfixed_duration = {Estimate()}};
  OccupancySum occupancy_;
  PathSum path_;
  std::optional<Nanos> added_by_recording_;
};

}  // namespace traceanalyze
