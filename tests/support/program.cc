#include "support/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <system_error>

#include "support/scratch_folder.h"

namespace traceanalyze::testing {

std::filesystem::path SourceRoot() { return SOURCE_ROOT; }
std::filesystem::path BuildRoot() { return BUILD_ROOT; }

Outcome RunProgram(const std::vector<std::string>& command) {
  const ScratchFolder folder;
  const std::filesystem::path out = folder.Write("out", "");
  const std::filesystem::path err = folder.Write("err", "");
  posix_spawn_file_actions_t redirections;
  posix_spawn_file_actions_init(&redirections);
  posix_spawn_file_actions_addopen(&redirections, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&redirections, STDOUT_FILENO, out.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&redirections, STDERR_FILENO, err.c_str(), O_WRONLY, 0);

  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, argv[0], &redirections, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&redirections);
  if (failure != 0) throw std::system_error(failure, std::generic_category(), command[0]);

  int status = 0;
  waitpid(child, &status, 0);
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = ReadFile(out),
          .err = ReadFile(err)};
}

bool IsOnPath(const std::string& program) {
  return RunProgram({"sh", "-c", R"(command -v "$0")", program}).status == 0;
}

Outcome RunTraceanalyze(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), BuildRoot() / "bin/traceanalyze");
  return RunProgram(arguments);
}

}  // namespace traceanalyze::testing
