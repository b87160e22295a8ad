#include "base/demangle.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace traceanalyze {

std::string Demangle(std::string_view name) {
  std::string text(name);
  if (!name.starts_with("_Z")) return text;  // Or a function called "f" would read as "float".
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(text.c_str(), nullptr, nullptr, nullptr), &std::free);
  return demangled ? demangled.get() : text;
}

std::string QualifiedName(std::string_view function) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string name;
  int template_depth = 0;
  for (size_t at = 0; at < function.size(); ++at) {
    const char letter = function[at];
    if (function.substr(at).starts_with(kAnonymous)) {
      at += kAnonymous.size() - 1;
    } else if (letter == '<' || letter == '>') {
      template_depth += letter == '<' ? 1 : -1;
    } else if (template_depth != 0) {
      continue;
    } else if (letter == '(' || name.ends_with("::operator")) {
      break;
    } else if (letter == ' ') {
      name.clear();  // That was the return type.
    } else {
      name += letter;
    }
  }
  return name;
}

}  // namespace traceanalyze
