#include "cli/command.h"

#include <absl/strings/str_split.h>

namespace traceanalyze {

std::vector<std::string> Option::Spellings() const { return absl::StrSplit(names, ','); }

}  // namespace traceanalyze
