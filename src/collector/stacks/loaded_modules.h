#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace traceanalyze::collector {

// An executable or shared library in this process.
struct LoadedModule {
  std::string path;
  std::string build_id;  // Raw bytes; empty if it was linked without one.
  uintptr_t bias = 0;    // What the loader added to the addresses in the file.
  uintptr_t start = 0;
  uintptr_t end = 0;

  bool Contains(uintptr_t address) const { return start <= address && address < end; }
};

// The modules that hold at least one of `addresses` now.
std::vector<LoadedModule> FindLoadedModules(std::span<const uintptr_t> addresses);

}  // namespace traceanalyze::collector
