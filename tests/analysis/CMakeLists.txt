traceanalyze_test(analysis
  SOURCES
    intervals_test.cc
    site_test.cc
  LIBRARIES traceanalyze_analysis)
