traceanalyze_library(segments
  SOURCES
    analysis.cc
    distribution.cc
    finding_sum.cc
    in_order.cc
    link_sum.cc
    occupancy_sum.cc
    outlook.cc
    phase_sum.cc
    places.cc
    recording_sum.cc
    summary.cc
    sums.cc
  LIBRARIES traceanalyze_report)
