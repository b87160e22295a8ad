traceanalyze_test(deep
  SOURCES
    deep_observer_test.cc
  LIBRARIES traceanalyze_collector_core)
