traceanalyze_library(graph
  SOURCES
    blocker.cc
    build_graph.cc
    call_habits.cc
    coincidences.cc
    dispatch_latency.cc
    graph_launch.cc
    host_waits.cc
    issue_order.cc
    op_waits.cc
    own_work.cc
    resources.cc
    stream_order.cc
    thread_order.cc
    wait_graph.cc
  LIBRARIES traceanalyze_trace absl::function_ref absl::inlined_vector)
