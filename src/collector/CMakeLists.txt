# CUPTI is loaded at run time, so only its headers are needed.
find_path(CUPTI_INCLUDE_DIR cupti.h REQUIRED
  HINTS ${CUDAToolkit_INCLUDE_DIRS} "${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include"
        "${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include")

# Everything but the entry points, so that tests can link it.
traceanalyze_library(collector_core
  SOURCES
    call_observer.cc
    journal.cc
    stacks/loaded_modules.cc
    stacks/python_frames.cc
    stacks/stack_capture.cc
    stacks/stack_memo.cc
    stacks/stack_table.cc
    stacks/unwind.cc
  LIBRARIES traceanalyze_format Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(traceanalyze_collector_core SYSTEM PUBLIC
  ${CUDAToolkit_INCLUDE_DIRS} "${CUPTI_INCLUDE_DIR}")
set_target_properties(traceanalyze_collector_core PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
