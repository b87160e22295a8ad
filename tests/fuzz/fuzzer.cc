// libFuzzer's entry points. Usage: fuzzer --target=NAME [--seeds=FOLDER] LIBFUZZER_ARGUMENTS...

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <span>
#include <string>
#include <string_view>

#include "fuzz/targets.h"

namespace {

const traceanalyze::testing::FuzzTarget* target = nullptr;

void WriteSeeds(const std::filesystem::path& folder) {
  int number = 0;
  for (const std::string& seed : target->seeds()) {
    std::ofstream(folder / ("seed-" + std::to_string(++number)), std::ios::binary) << seed;
  }
}

}  // namespace

// libFuzzer leaves options with two dashes alone.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  for (const std::string_view argument : std::span(*argv, *argc)) {
    const std::string_view value = argument.substr(argument.find('=') + 1);
    for (const auto& candidate : traceanalyze::testing::FuzzTargets()) {
      if (argument.starts_with("--target=") && value == candidate.name) target = &candidate;
    }
    if (argument.starts_with("--seeds=") && target != nullptr) WriteSeeds(value);
  }
  if (target != nullptr) return 0;
  std::cerr << "Give --target=recording, pytorch, nsys or nvprof.\n";
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  target->run({reinterpret_cast<const char*>(data), size});
  return 0;
}
