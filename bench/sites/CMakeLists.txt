# Built only when named.
function(add_timing name)
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.cc ${ARGN})
  traceanalyze_configure(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
endfunction()

add_timing(time_hazards "${PROJECT_SOURCE_DIR}/tests/hazards/deep_program.cc")
target_include_directories(time_hazards PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(time_hazards PRIVATE traceanalyze_hazards)

if(TRACEANALYZE_HAVE_CUDA)
  add_timing(time_stacks)
  target_link_libraries(time_stacks PRIVATE traceanalyze_collector_core)
endif()
