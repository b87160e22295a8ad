add_executable(traceanalyze
  analyze.cc
  calibrate.cc
  explain.cc
  main.cc
  outputs.cc
  parser.cc
  reporting.cc
  workload_program.cc
  workloads.cc)
traceanalyze_configure(traceanalyze)
target_link_libraries(traceanalyze PRIVATE
  traceanalyze_calibration
  traceanalyze_readers
  traceanalyze_report
  CLI11::CLI11)
install(TARGETS traceanalyze RUNTIME DESTINATION bin)
