traceanalyze_test(base
  SOURCES
    output_test.cc
    text_test.cc
    units_test.cc
  LIBRARIES traceanalyze_base)
