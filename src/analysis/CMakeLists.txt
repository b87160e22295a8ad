traceanalyze_library(analysis
  SOURCES
    frame_origin.cc
    idle.cc
    intervals.cc
    occupancy.cc
    repetition.cc
    scope.cc
    site.cc
    steps.cc
  LIBRARIES traceanalyze_trace)

add_subdirectory(graph)
add_subdirectory(replay)
