traceanalyze_test(base
  SOURCES
    units_test.cc
  LIBRARIES traceanalyze_base)
