traceanalyze_library(trace
  SOURCES
    call_links.cc
    call_names.cc
    enclosing_spans.cc
    string_pool.cc
    time_base.cc
    topology_builder.cc
    trace_builder.cc
  LIBRARIES traceanalyze_base absl::flat_hash_map absl::str_format)
