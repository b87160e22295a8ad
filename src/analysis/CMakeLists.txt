traceanalyze_library(analysis
  SOURCES
    intervals.cc
    scope.cc
  LIBRARIES traceanalyze_trace)
