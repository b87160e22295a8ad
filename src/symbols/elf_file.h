#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct Elf;

namespace traceanalyze {

// An executable, shared library or separate debug file, opened for reading.
class ElfFile {
 public:
  // Leaves it closed if `path` is not a regular ELF file that may be read.
  explicit ElfFile(std::filesystem::path path);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  bool is_open() const { return elf_ != nullptr; }
  Elf* handle() const { return elf_; }
  const std::filesystem::path& path() const { return path_; }
  uint64_t bytes() const { return bytes_; }
  uint64_t modified_seconds() const { return modified_seconds_; }

  // Raw bytes; empty if it has none.
  std::string_view BuildId() const;

  struct DebugLink {
    std::string name;
    uint32_t checksum = 0;
  };
  std::optional<DebugLink> FindDebugLink() const;

  // Of the whole file, as a debug link gives it.
  uint32_t Checksum() const;

  // For each of the sorted `addresses`, the mangled name of the function there, or an empty view.
  std::vector<std::string_view> FunctionsAt(std::span<const uint64_t> addresses) const;

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
  Elf* elf_ = nullptr;
  uint64_t bytes_ = 0;
  uint64_t modified_seconds_ = 0;
};

}  // namespace traceanalyze
