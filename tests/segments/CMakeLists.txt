traceanalyze_test(segments
  SOURCES
    ../rules/simulated_cuda.cc
    commands_test.cc
    long_recording.cc
    parts_test.cc
    sums_test.cc
  LIBRARIES traceanalyze_format traceanalyze_segments traceanalyze_test_samples)
add_dependencies(segments_test traceanalyze make_recording)
