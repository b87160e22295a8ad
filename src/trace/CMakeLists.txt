# What the names and payloads of calls mean. The collector links this too.
traceanalyze_library(call_names SOURCES call_names.cc nccl_payloads.cc)
set_target_properties(traceanalyze_call_names PROPERTIES POSITION_INDEPENDENT_CODE ON)

traceanalyze_library(trace
  SOURCES
    call_links.cc
    captures.cc
    enclosing_spans.cc
    host_spans.cc
    memory_links.cc
    renumber.cc
    shift_processes.cc
    string_pool.cc
    time_base.cc
    topology_builder.cc
    trace_builder.cc
  LIBRARIES traceanalyze_base traceanalyze_call_names absl::flat_hash_map absl::str_format)
