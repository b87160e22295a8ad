#include "cli/man_page.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <utility>

#include "base/error.h"
#include "base/installation.h"

namespace traceanalyze {
namespace {

constexpr std::pair<ExitCode, const char*> kExitMeanings[] = {
    {ExitCode::kOk, "Success, whatever the report found."},
    {ExitCode::kGateFailed, "A gate failed."},
    {ExitCode::kUsage, "Wrong usage."},
    {ExitCode::kUnusableInput, "Input that cannot be used."},
    {ExitCode::kLauncherFailed, "Recording could not start."},
    {ExitCode::kProgramNotRunnable, "The program cannot be run."},
    {ExitCode::kProgramNotFound, "The program was not found."},
};

// \& keeps a leading dot or quote from being read as a request.
std::string Roff(const std::string& text) {
  return "\\&" + absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}});
}

std::string Synopsis(const Command& command) {
  std::string line = "traceanalyze " + command.name;
  std::string arguments;
  bool has_options = false;
  for (const Option& option : command.options) {
    has_options |= !option.IsPositional();
    if (!option.IsPositional()) continue;
    const std::string word = option.names + (option.IsRepeatable() ? "..." : "");
    arguments += option.required ? " " + word : " [" + word + "]";
  }
  return line + (has_options ? " [OPTIONS]" : "") + (command.takes_program ? " --" : "") +
         arguments;
}

void AppendSection(std::string& page, const Command& command) {
  absl::StrAppendFormat(&page, ".SS %s\n%s.\n", Roff(Synopsis(command)), Roff(command.summary));
  for (const Option& option : command.options) {
    absl::StrAppendFormat(&page, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s.\n",
                          Roff(absl::StrJoin(option.Spellings(), ", ")), Roff(option.value_name),
                          Roff(option.help));
    if (option.choices.empty()) continue;
    absl::StrAppendFormat(&page, "One of: %s.\n", Roff(absl::StrJoin(option.choices, ", ")));
  }
}

}  // namespace

std::string ManPage(std::span<const Command> commands) {
  std::string page = absl::StrFormat(
      ".TH TRACEANALYZE 1 \"\" \"traceanalyze %s\"\n"
      ".SH NAME\ntraceanalyze \\- %s\n"
      ".SH SYNOPSIS\n.B traceanalyze\n.I COMMAND\n[OPTIONS]\n"
      ".SH COMMANDS\n",
      Version(), kProgramSummary);
  for (const Command& command : commands) AppendSection(page, command);
  page += ".SH EXIT STATUS\nA command that runs a program exits with its status. Otherwise:\n";
  for (const auto& [code, meaning] : kExitMeanings) {
    absl::StrAppendFormat(&page, ".TP\n.B %d\n%s\n", static_cast<int>(code), meaning);
  }
  return page + ".SH SEE ALSO\nThe manual, in share/doc/traceanalyze of the installation.\n";
}

}  // namespace traceanalyze
