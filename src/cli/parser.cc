#include "cli/parser.h"

#include <CLI/CLI.hpp>
#include <string>
#include <type_traits>

#include "base/error.h"
#include "base/installation.h"

namespace traceanalyze {
namespace {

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
  added->type_name(option.value_name)->required(option.required);
  // Otherwise "-o a.json trace" would take the trace as a second output.
  if (added->nonpositional()) added->allow_extra_args(false);
  if (!option.choices.empty()) added->check(CLI::IsMember(option.choices));
}

}  // namespace

int ParseAndRun(std::span<const Command> commands, int argc, const char* const* argv) {
  CLI::App app(kProgramSummary, "traceanalyze");
  app.set_version_flag("--version", "traceanalyze " + std::string(Version()));
  app.require_subcommand(1);
  for (const Command& command : commands) {
    CLI::App* parser = app.add_subcommand(command.name, command.summary);
    parser->positionals_at_end(command.takes_program);
    for (const Option& option : command.options) AddOption(*parser, option);
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    const std::string name = chosen.empty() ? "" : chosen.front()->get_name() + " ";
    throw Error(ExitCode::kUsage, error.what(), "See traceanalyze " + name + "--help.");
  }

  const std::string& name = app.get_subcommands().front()->get_name();
  return std::ranges::find(commands, name, &Command::name)->run();
}

}  // namespace traceanalyze
