traceanalyze_library(analysis
  SOURCES
    frame_origin.cc
    intervals.cc
    occupancy.cc
    scope.cc
    site.cc
  LIBRARIES traceanalyze_trace)
