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

}  // namespace traceanalyze
