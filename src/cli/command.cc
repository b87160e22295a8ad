#include "cli/command.h"

#include <absl/strings/str_split.h>

#include <iostream>

#include "base/text.h"

namespace traceanalyze {

std::vector<std::string> Option::Spellings() const { return absl::StrSplit(names, ','); }

void PrintError(const Error& error) {
  std::cerr << "traceanalyze: " << Printable(error.what()) << "\n"
            << Printable(error.next_step()) << "\n";
}

}  // namespace traceanalyze
