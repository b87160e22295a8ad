# Sets TRACEANALYZE_HAVE_CUDA. Only the collector and the workloads need the toolkit.

set(TRACEANALYZE_HAVE_CUDA OFF)
if(TRACEANALYZE_CUDA)
  find_package(CUDAToolkit 12 QUIET)
  if(CUDAToolkit_FOUND)
    set(TRACEANALYZE_HAVE_CUDA ON)
  else()
    message(STATUS "CUDA Toolkit 12 or later not found: building the analyzer only")
  endif()
endif()
