traceanalyze_test(analysis
  SOURCES
    intervals_test.cc
  LIBRARIES traceanalyze_analysis)
