# Python loads this through ctypes, as it would a CUDA library. Its name makes it pass for XLA.
add_library(python_probe MODULE python_probe.cc python_watcher_probe.cc)
traceanalyze_configure(python_probe)
target_include_directories(python_probe PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(python_probe PRIVATE traceanalyze_collector_core)
set_target_properties(python_probe PROPERTIES OUTPUT_NAME xla_probe
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/lib")

traceanalyze_test(stacks
  SOURCES
    forgetting_test.cc
    native_stacks_test.cc
    promised_uploads_test.cc
    python_stacks_test.cc
  LIBRARIES traceanalyze_collector_core traceanalyze_symbols)
target_compile_options(stacks_test PRIVATE -g1)
add_dependencies(stacks_test python_probe)
