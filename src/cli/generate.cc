#include <memory>
#include <string>

#include "base/output.h"
#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/man_page.h"

namespace traceanalyze {

Command GenerateCommand(const std::vector<Command>& commands) {
  const auto what = std::make_shared<std::string>();
  Command command = {"generate", "Print the man page, or completion for a shell"};
  command.options.push_back(
      {"WHAT", "", "What to print", what.get(), true, {"man", "bash", "zsh", "fish"}});
  command.run = [what, &commands] {
    const std::string text = *what == "man"    ? ManPage(commands)
                             : *what == "bash" ? BashCompletion(commands)
                             : *what == "zsh"  ? ZshCompletion(commands)
                                               : FishCompletion(commands);
    WriteStandardOutput([&](std::ostream& out) { out << text; });
    return 0;
  };
  return command;
}

}  // namespace traceanalyze
