traceanalyze_test(analysis
  SOURCES
    intervals_test.cc
    occupancy_test.cc
    scope_test.cc
    site_test.cc
  LIBRARIES traceanalyze_analysis)
