find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)

traceanalyze_library(readers
  SOURCES
    activity_tables.cc
    cupti_values.cc
    database.cc
    input_stream.cc
    nsys.cc
    read_trace.cc
    unpack.cc
  LIBRARIES traceanalyze_trace absl::strings SQLite::SQLite3 ZLIB::ZLIB)
