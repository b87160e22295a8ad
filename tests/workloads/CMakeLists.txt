traceanalyze_test(workloads
  SOURCES
    program_test.cc
    recordings_test.cc
    whole_programs_test.cc
  LIBRARIES absl::strings nlohmann_json::nlohmann_json)
add_dependencies(workloads_test traceanalyze)
if(TARGET workload)
  add_dependencies(workloads_test workload)
endif()
