find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)

traceanalyze_test(readers
  SOURCES
    database_test.cc
    imported_host_test.cc
    imports.cc
    index_test.cc
    missing_work_test.cc
    nsys_test.cc
    nvprof_test.cc
    packing_test.cc
    pytorch_test.cc
    ranks_test.cc
    read_trace_test.cc
    recording_test.cc
  LIBRARIES traceanalyze_readers LibArchive::LibArchive SQLite::SQLite3 ZLIB::ZLIB)
add_dependencies(readers_test make_recording traceanalyze)
