#include "cli/completion.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

namespace traceanalyze {
namespace {

std::string ForZsh(const std::string& text) {
  return absl::StrReplaceAll(text, {{"'", "'\\''"}, {"[", "\\["}, {"]", "\\]"}, {":", "\\:"}});
}

std::string ForFish(const std::string& text) {
  return absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"'", "\\'"}});
}

// The arguments of zsh's _arguments for one option.
std::string ZshSpecs(const Command& command, const Option& option) {
  const std::string action =
      option.choices.empty() ? "_files" : "(" + absl::StrJoin(option.choices, " ") + ")";
  if (option.IsPositional()) {
    if (command.takes_program) return " '*::program:_normal'";
    return absl::StrFormat(" '%s:%s:%s'", option.IsRepeatable() ? "*" : "", option.names, action);
  }
  const std::string value = option.IsFlag() ? "" : ":" + ForZsh(option.value_name) + ":" + action;
  std::string specs;
  for (const std::string& name : option.Spellings()) {
    absl::StrAppendFormat(&specs, " '%s%s[%s]%s'", option.IsRepeatable() ? "*" : "", name,
                          ForZsh(option.help), value);
  }
  return specs;
}

}  // namespace

std::string BashCompletion(std::span<const Command> commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += command.name + " ";
    std::string options = "--help";
    std::string arguments;
    for (const Option& option : command.options) {
      const std::string choices = absl::StrJoin(option.choices, " ");
      if (option.IsPositional()) {
        arguments += choices;
        continue;
      }
      for (const std::string& name : option.Spellings()) {
        options += " " + name;
        if (choices.empty()) continue;
        absl::StrAppendFormat(&cases, "    '%s %s '*) words='%s' ;;\n", command.name, name,
                              choices);
      }
    }
    absl::StrAppendFormat(&cases, "    '%s '*' -'*) words='%s' ;;\n", command.name, options);
    if (arguments.empty()) continue;
    absl::StrAppendFormat(&cases, "    '%s '*) words='%s' ;;\n", command.name, arguments);
  }
  return absl::StrFormat(R"sh(_traceanalyze() {
  local words='' current=${COMP_WORDS[COMP_CWORD]}
  case "${COMP_WORDS[1]} ${COMP_WORDS[COMP_CWORD-1]} $current" in
%s  esac
  ((COMP_CWORD > 1)) || words='%s--help --version'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _traceanalyze traceanalyze
)sh",
                         cases, names);
}

std::string ZshCompletion(std::span<const Command> commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    absl::StrAppendFormat(&names, "    '%s:%s'\n", command.name, ForZsh(command.summary));
    std::string specs;
    for (const Option& option : command.options) specs += ZshSpecs(command, option);
    absl::StrAppendFormat(&cases, "  %s) _arguments -S --help%s ;;\n", command.name, specs);
  }
  return absl::StrFormat(R"sh(#compdef traceanalyze
if ((CURRENT == 2)); then
  local -a subcommands=(
%s  )
  _describe command subcommands
  return
fi
shift words
((CURRENT--))
case $words[1] in
%sesac
)sh",
                         names, cases);
}

std::string FishCompletion(std::span<const Command> commands) {
  std::string script;
  for (const Command& command : commands) {
    absl::StrAppendFormat(&script,
                          "complete -c traceanalyze -n __fish_use_subcommand -f -a %s -d '%s'\n",
                          command.name, ForFish(command.summary));
    for (const Option& option : command.options) {
      std::string rule;
      if (!option.IsPositional()) {
        for (const std::string& name : option.Spellings()) {
          rule += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
        }
        if (!option.IsFlag()) rule += " -r";
      }
      if (!option.choices.empty()) rule += " -f -a '" + absl::StrJoin(option.choices, " ") + "'";
      if (rule.empty()) continue;
      absl::StrAppendFormat(
          &script, "complete -c traceanalyze -n '__fish_seen_subcommand_from %s'%s -d '%s'\n",
          command.name, rule, ForFish(option.help));
    }
  }
  return script;
}

}  // namespace traceanalyze
