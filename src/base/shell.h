// Users' text, made fit for the commands that messages suggest.
#pragma once

#include <string>

namespace traceanalyze {

// The text as it must be typed to a shell to be one word.
std::string ShellWord(const std::string& text);
// The same for a path, which must not be taken for an option either.
std::string ShellPath(const std::string& path);

}  // namespace traceanalyze
