#pragma once

#include <array>
#include <cstdint>

#include "collector/stacks/stack_table.h"

namespace traceanalyze::testing {

// Adds new stacks until the table has forgotten all that it had.
inline void MakeItForget(collector::StackTable& table) {
  uint32_t line = 0;
  const auto add = [&] {
    return table.AddPython(std::array{collector::PythonLine{.file = "filler.py", .line = ++line}});
  };
  for (const collector::StackId first = add(); table.Knows(first);) add();
}

}  // namespace traceanalyze::testing
