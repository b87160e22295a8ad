traceanalyze_test(guides
  SOURCES
    guides_test.cc
  LIBRARIES traceanalyze_test_samples)
add_dependencies(guides_test traceanalyze)
