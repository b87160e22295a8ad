#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace traceanalyze::testing {

// An empty folder that is removed with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

  // Returns the new file's path.
  std::filesystem::path Write(const std::filesystem::path& name, std::string_view contents) const;

 private:
  std::filesystem::path path_;
};

std::string ReadFile(const std::filesystem::path& file);

}  // namespace traceanalyze::testing
