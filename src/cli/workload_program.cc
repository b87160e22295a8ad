#include "cli/workload_program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "base/installation.h"

namespace traceanalyze {
namespace {

std::string ReadToEnd(int descriptor) {
  std::string text;
  std::array<char, 4096> block;
  while (true) {
    const ssize_t count = read(descriptor, block.data(), block.size());
    if (count > 0) text.append(block.data(), count);
    if (count == 0 || (count < 0 && errno != EINTR)) return text;
  }
}

}  // namespace

std::filesystem::path WorkloadProgram(ExitCode failure) {
  std::filesystem::path program = InstallationRoot() / "libexec/traceanalyze/workload";
  if (std::error_code error; std::filesystem::exists(program, error)) return program;
  throw Error(failure, "this installation has no workload program: " + program.string(),
              "Build traceanalyze where CUDA Toolkit 12 or later is installed, and copy the whole "
              "installed tree.");
}

std::optional<std::string> AskWorkloadProgram(std::string option) {
  std::string program = WorkloadProgram(ExitCode::kUnusableInput);
  const auto failure = [&](const std::string& what) {
    return Error(ExitCode::kUnusableInput, program + " " + what,
                 "Run traceanalyze doctor to check the set-up.");
  };

  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw failure(std::string("cannot be run: ") + std::strerror(errno));
  }
  posix_spawn_file_actions_t redirection;
  posix_spawn_file_actions_init(&redirection);
  posix_spawn_file_actions_adddup2(&redirection, ends[1], STDOUT_FILENO);
  const std::array<char*, 3> argv = {program.data(), option.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawn(&child, argv[0], &redirection, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&redirection);
  close(ends[1]);
  std::string output = ReadToEnd(ends[0]);
  close(ends[0]);
  if (error != 0) throw failure(std::string("cannot be run: ") + std::strerror(error));

  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) throw failure(std::string("died: ") + strsignal(WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0) return std::nullopt;
  return output;
}

}  // namespace traceanalyze
