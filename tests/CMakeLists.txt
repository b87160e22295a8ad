find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(support)

add_subdirectory(analysis)
add_subdirectory(base)
add_subdirectory(calibration)
add_subdirectory(hazards)
add_subdirectory(workloads)
add_subdirectory(symbols)
add_subdirectory(install)
add_subdirectory(readers)
add_subdirectory(trace)

if(TRACEANALYZE_HAVE_CUDA)
  add_subdirectory(collector)
  add_subdirectory(stacks)
endif()
