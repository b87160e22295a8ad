find_package(SQLite3 REQUIRED)

traceanalyze_library(fuzz_targets
  SOURCES
    invariants.cc
    targets.cc
  LIBRARIES traceanalyze_format traceanalyze_readers traceanalyze_report traceanalyze_test_support
            SQLite::SQLite3)
add_dependencies(traceanalyze_fuzz_targets make_recording)

traceanalyze_test(fuzz
  SOURCES
    targets_test.cc
  LIBRARIES traceanalyze_fuzz_targets)

if(TRACEANALYZE_FUZZ)
  add_executable(fuzzer fuzzer.cc)
  traceanalyze_configure(fuzzer)
  target_link_libraries(fuzzer PRIVATE traceanalyze_fuzz_targets -fsanitize=fuzzer)
endif()
