#include "cli/parser.h"

#include <absl/strings/str_format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/heap.h"
#include "base/installation.h"
#include "base/quantity.h"
#include "base/spelling.h"

namespace traceanalyze {
namespace {

// Leaves the bare number. Returns CLI11's complaint, or nothing.
std::string ReadPercent(std::string& value) {
  const std::optional<double> percent = ParseQuantity(value, Dimension::kPercent);
  if (!percent) return value + " is not a percentage, such as 5 or 5%";
  value = absl::StrFormat("%.17g", *percent);
  return "";
}

// CLI11 would take -1 for the largest count.
std::string RefuseNegative(const std::string& value) {
  return value.starts_with('-') ? value + " is not a count, such as 3" : "";
}

void RequireKnownCommand(std::span<const Command> commands, const std::string& word) {
  std::vector<std::string> names;
  names.reserve(commands.size());
  for (const Command& command : commands) names.push_back(command.name);
  if (std::ranges::count(names, word) > 0 || word.starts_with('-')) return;
  std::string next_step = "See traceanalyze --help.";
  if (const std::optional<std::string> nearest = NearestWord(word, names)) {
    next_step = "Did you mean traceanalyze " + *nearest + "?";
  } else if (std::error_code absent; std::filesystem::exists(word, absent)) {
    next_step = "Put analyze before a trace, or run before a program.";
  }
  throw Error(ExitCode::kUsage, "there is no command called \"" + word + "\"", next_step);
}

void AddOption(CLI::App& parser, const Option& option) {
  CLI::Option* added = std::visit(
      [&]<typename Value>(Value* target) {
        if constexpr (std::is_same_v<Value, bool>) {
          return parser.add_flag(option.names, *target, option.help);
        } else {
          return parser.add_option(option.names, *target, option.help);
        }
      },
      option.target);
  if (option.value_name == "PERCENT") added->transform(CLI::Validator(ReadPercent, ""));
  if (std::holds_alternative<uint64_t*>(option.target) ||
      std::holds_alternative<std::optional<uint64_t>*>(option.target)) {
    added->check(RefuseNegative);
  }
  added->type_name(option.value_name)->required(option.required);
  // Otherwise "-o a.json trace" would take the trace as a second output.
  if (added->nonpositional()) added->allow_extra_args(option.takes_list);
  if (!option.choices.empty()) added->check(CLI::IsMember(option.choices));
}

// Parses the line again if it has a folder for a program, since it ended the options too soon.
void TakeFolderForProgram(const Command& command, CLI::App& app,
                          std::span<const char* const> line) {
  std::vector<std::string>& words = *std::get<std::vector<std::string>*>(
      std::ranges::find_if(command.options, &Option::IsPositional)->target);
  if (std::error_code absent; words.empty() || std::ranges::count(line, std::string("--")) > 0 ||
                              !std::filesystem::is_directory(words.front(), absent)) {
    return;
  }
  app.get_subcommand(command.name)->positionals_at_end(false);
  app.parse(static_cast<int>(line.size()), line.data());
  if (words.size() > 1) {
    throw Error(ExitCode::kUsage, words.front() + " is a folder, which takes no arguments",
                "To run a program of that name, put -- before it.");
  }
  *command.folder_for_program = std::exchange(words, {}).front();
}

}  // namespace

int ParseAndRun(std::span<const Command> commands, int argc, const char* const* argv) {
  if (argc > 1) RequireKnownCommand(commands, argv[1]);
  CLI::App app(kProgramSummary, "traceanalyze");
  app.set_version_flag("--version", "traceanalyze " + std::string(Version()));
  app.require_subcommand(1);
  for (const Command& command : commands) {
    CLI::App* parser = app.add_subcommand(command.name, command.summary);
    parser->positionals_at_end(command.takes_program);
    for (const Option& option : command.options) AddOption(*parser, option);
  }

  const auto command = [&]() -> const Command& {
    return *std::ranges::find(commands, app.get_subcommands().front()->get_name(), &Command::name);
  };
  try {
    app.parse(argc, argv);
    if (command().folder_for_program != nullptr)
      TakeFolderForProgram(command(), app, {argv, argv + argc});
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    const std::string name = chosen.empty() ? "" : chosen.front()->get_name() + " ";
    throw Error(ExitCode::kUsage, error.what(), "See traceanalyze " + name + "--help.");
  }
  if (!command().runs_for_days) PrepareHeap();
  return command().run();
}

}  // namespace traceanalyze
