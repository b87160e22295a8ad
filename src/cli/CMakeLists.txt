add_executable(traceanalyze
  analyze.cc
  explain.cc
  main.cc
  outputs.cc
  parser.cc
  reporting.cc)
traceanalyze_configure(traceanalyze)
target_link_libraries(traceanalyze PRIVATE
  traceanalyze_readers
  traceanalyze_report
  CLI11::CLI11)
install(TARGETS traceanalyze RUNTIME DESTINATION bin)
