#include <optional>
#include <ostream>
#include <string>

#include "base/error.h"
#include "base/output.h"
#include "cli/commands.h"
#include "cli/workload_program.h"

namespace traceanalyze {
namespace {

int PrintWorkloads() {
  const std::optional<std::string> list = AskWorkloadProgram("--list");
  if (!list) return static_cast<int>(ExitCode::kUnusableInput);
  WriteStandardOutput([&](std::ostream& out) { out << *list; });
  return 0;
}

}  // namespace

Command WorkloadsCommand() {
  return {.name = "workloads",
          .summary = "List the built-in CUDA programs, each with a faulty and a fixed form",
          .run = PrintWorkloads};
}

}  // namespace traceanalyze
