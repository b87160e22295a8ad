traceanalyze_test(symbols
  SOURCES
    symbolizer_test.cc
  LIBRARIES traceanalyze_symbols)
target_compile_definitions(symbols_test PRIVATE TRACEANALYZE_COMPILER="${CMAKE_CXX_COMPILER}")
