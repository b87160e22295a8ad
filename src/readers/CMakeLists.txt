find_package(simdjson REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)

traceanalyze_library(readers
  SOURCES
    activity_tables.cc
    cupti_values.cc
    database.cc
    decimal.cc
    input_stream.cc
    json_splitter.cc
    nsys.cc
    nvprof.cc
    nvprof_call_ids.cc
    pytorch.cc
    pytorch_events.cc
    pytorch_json.cc
    read_trace.cc
    recording.cc
    recording_calls.cc
    recording_definitions.cc
    recording_file.cc
    recording_graphs.cc
    recording_memory.cc
    recording_process.cc
    recording_stacks.cc
    unpack.cc
  LIBRARIES traceanalyze_symbols traceanalyze_format traceanalyze_symbols traceanalyze_trace absl::btree absl::strings simdjson::simdjson SQLite::SQLite3 ZLIB::ZLIB)
