add_executable(traceanalyze
  analyze.cc
  calibrate.cc
  command.cc
  completion.cc
  explain.cc
  generate.cc
  inputs.cc
  main.cc
  man_page.cc
  outputs.cc
  parser.cc
  progress.cc
  reporting.cc
  workload_program.cc
  workloads.cc)
traceanalyze_configure(traceanalyze)
target_link_libraries(traceanalyze PRIVATE
  traceanalyze_calibration
  traceanalyze_readers
  traceanalyze_report
  CLI11::CLI11
  Threads::Threads)
install(TARGETS traceanalyze RUNTIME DESTINATION bin)
