traceanalyze_test(trace
  SOURCES
    call_names_test.cc
    sort_records_test.cc
    trace_builder_test.cc
  LIBRARIES traceanalyze_trace)
