#include <iostream>
#include <vector>

#include "base/error.h"
#include "cli/parser.h"

int main(int argc, char** argv) {
  using namespace traceanalyze;
  try {
    const std::vector<Command> commands = {};
    return ParseAndRun(commands, argc, argv);
  } catch (const Error& error) {
    std::cerr << "traceanalyze: " << error.what() << "\n" << error.next_step() << "\n";
    return static_cast<int>(error.code());
  }
}
