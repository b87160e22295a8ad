#pragma once

#include <filesystem>
#include <string_view>

namespace traceanalyze {

// The release, such as "0.1.0".
std::string_view Version();

// The folder above the running program's, which holds bin/, lib/ and libexec/ in an installed
// tree and in a build tree alike.
std::filesystem::path InstallationRoot();

}  // namespace traceanalyze
