traceanalyze_library(test_support
  SOURCES
    program.cc
    scratch_folder.cc)
target_include_directories(traceanalyze_test_support PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_compile_definitions(traceanalyze_test_support PRIVATE
  SOURCE_ROOT="${PROJECT_SOURCE_DIR}" BUILD_ROOT="${PROJECT_BINARY_DIR}")
