traceanalyze_test(workloads
  SOURCES
    program_test.cc
  LIBRARIES absl::strings)
add_dependencies(workloads_test traceanalyze)
if(TARGET workload)
  add_dependencies(workloads_test workload)
endif()
