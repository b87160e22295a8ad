add_executable(traceanalyze
  main.cc
  parser.cc)
traceanalyze_configure(traceanalyze)
target_link_libraries(traceanalyze PRIVATE traceanalyze_base CLI11::CLI11)
install(TARGETS traceanalyze RUNTIME DESTINATION bin)
