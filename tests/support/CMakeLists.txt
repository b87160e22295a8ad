traceanalyze_library(test_support
  SOURCES
    program.cc
    scratch_folder.cc)
target_include_directories(traceanalyze_test_support PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_compile_definitions(traceanalyze_test_support PRIVATE
  SOURCE_ROOT="${PROJECT_SOURCE_DIR}" BUILD_ROOT="${PROJECT_BINARY_DIR}")

traceanalyze_library(test_samples
  SOURCES
    json_schema.cc
    sample_run.cc
  LIBRARIES traceanalyze_test_support absl::str_format nlohmann_json::nlohmann_json GTest::gtest)
