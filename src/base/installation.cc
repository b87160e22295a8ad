#include "base/installation.h"

namespace traceanalyze {

std::string_view Version() { return TRACEANALYZE_VERSION; }

std::filesystem::path InstallationRoot() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

}  // namespace traceanalyze
