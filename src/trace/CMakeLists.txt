traceanalyze_library(trace
  SOURCES
    string_pool.cc
  LIBRARIES traceanalyze_base absl::flat_hash_map)
