traceanalyze_test(compare
  SOURCES
    budget_test.cc
    check_test.cc
    diff_test.cc
    merge_test.cc
    summary_test.cc
  LIBRARIES traceanalyze_compare traceanalyze_readers traceanalyze_test_samples)
add_dependencies(compare_test traceanalyze)
