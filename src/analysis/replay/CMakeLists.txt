traceanalyze_library(replay
  SOURCES
    call_costs.cc
    critical_path.cc
    edit.cc
    link.cc
    meeting_points.cc
    phase_clock.cc
    reshape.cc
    run_model.cc
    servers.cc
    simulation.cc
  LIBRARIES traceanalyze_analysis traceanalyze_calibration traceanalyze_graph)
# Half of an analysis is spent in the replay's loop, which gains from the inlining.
target_compile_options(traceanalyze_replay PRIVATE $<$<CONFIG:Release>:-O3>)
