#include <exception>
#include <new>
#include <vector>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/exhaustion.h"
#include "cli/parser.h"

namespace traceanalyze {
namespace {

int Fail(const Error& error) {
  PrintError(error);
  return static_cast<int>(error.code());
}

}  // namespace
}  // namespace traceanalyze

int main(int argc, char** argv) {
  using namespace traceanalyze;
  FailCleanlyWhenExhausted();
  try {
    std::vector<Command> commands = {
        RunCommand(),   RecordCommand(),    WatchCommand(),     AnalyzeCommand(),
        ShowCommand(),  ExplainCommand(),   DiffCommand(),      CheckCommand(),
        MergeCommand(), WorkloadsCommand(), CalibrateCommand(), DoctorCommand(),
    };
    commands.push_back(GenerateCommand(commands));
    return ParseAndRun(commands, argc, argv);
  } catch (const Error& error) {
    return Fail(error);
  } catch (const std::bad_alloc&) {
    return Fail(OutOfMemory());
  } catch (const std::exception& error) {
    return Fail(
        {ExitCode::kUnusableInput, error.what(),
         "This failure was not foreseen: please report it, with the command that you ran."});
  }
}
