traceanalyze_library(hazards
  SOURCES
    hazard.cc
  LIBRARIES traceanalyze_analysis)
