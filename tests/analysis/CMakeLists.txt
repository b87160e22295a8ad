traceanalyze_test(analysis
  SOURCES
    event_queue_test.cc
    idle_test.cc
    occupancy_test.cc
  LIBRARIES traceanalyze_analysis)
