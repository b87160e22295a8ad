// How a command describes itself. Only the parser includes CLI11, which is slow to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/error.h"

namespace traceanalyze {

inline constexpr const char* kProgramSummary =
    "Explains why CUDA transfers did not overlap, and what a fix would save.";

struct Option {
  // As CLI11 spells them: "-o,--output" for an option, "TRACE" for a positional argument.
  std::string names;
  std::string value_name;  // "FILE"; empty for a flag.
  std::string help;
  // Where the value goes. A bool makes a flag, and a vector makes the option repeatable.
  std::variant<bool*, double*, uint64_t*, std::string*, std::optional<double>*,
               std::optional<uint64_t>*, std::optional<std::string>*, std::vector<std::string>*>
      target;
  bool required = false;
  std::vector<std::string> choices;
  bool takes_list = false;  // A repeatable option that also takes every word up to the next option.

  std::vector<std::string> Spellings() const;  // "-o" and "--output"
  bool IsPositional() const { return !names.starts_with('-'); }
  bool IsFlag() const { return std::holds_alternative<bool*>(target); }
  bool IsRepeatable() const { return std::holds_alternative<std::vector<std::string>*>(target); }
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  // Runs once the options are parsed, and owns what they point to. Returns the exit status, or
  // throws Error.
  std::function<int()> run;
  // The first positional argument and all after it belong to another program, options included.
  bool takes_program = false;
  // If set, a folder may stand in that program's place and goes here. Options may then follow it.
  std::optional<std::string>* folder_for_program = nullptr;
  // Its memory must stay small and steady, so its heap is not set up for a quick analysis.
  bool runs_for_days = false;
};

// Gives the cause and the next step on standard error.
void PrintError(const Error& error);

}  // namespace traceanalyze
