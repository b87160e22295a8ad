#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "support/program.h"
#include "support/sample_run.h"
#include "support/scratch_folder.h"

namespace traceanalyze::testing {

// What `traceanalyze analyze` prints for a trace. Fails the test if the command fails.
inline std::string Analyzed(const std::string& trace, std::vector<std::string> options = {},
                            const std::string& file_name = "sample.json") {
  const ScratchFolder folder;
  options.insert(options.begin(), {"analyze", folder.Write(file_name, trace)});
  const Outcome outcome = RunTraceanalyze(options);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.err, "");
  return outcome.out;
}

// A faulty run in which every name is hostile.
inline SampleRun HostileRun() {
  return {.pageable = true,
          .file = std::string(kHostileName) + ".py",
          .kernel = kHostileName,
          .range = kHostileName};
}

}  // namespace traceanalyze::testing
