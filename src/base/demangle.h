#pragma once

#include <string>
#include <string_view>

namespace traceanalyze {

// A C++ symbol as its source spells it. Any other name is returned as it is.
std::string Demangle(std::string_view name);

// "thrust::copy" for "void thrust::copy<int>(int*, int*)".
std::string QualifiedName(std::string_view function);

}  // namespace traceanalyze
