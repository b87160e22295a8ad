traceanalyze_test(rules
  SOURCES
    assumptions_test.cc
    copy_rules_test.cc
    host_rules_test.cc
    programs.cc
    random_programs_test.cc
    replay_test.cc
    simulated_cuda.cc
    stream_rules_test.cc
    verdict_test.cc
  LIBRARIES traceanalyze_rules)
