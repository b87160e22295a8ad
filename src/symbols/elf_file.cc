#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <utility>

namespace traceanalyze {

// The path comes from a recording, so it is not opened if it names a pipe or a device.
ElfFile::ElfFile(std::filesystem::path path) : path_(std::move(path)) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  struct stat status;
  if (stat(path_.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  bytes_ = status.st_size;
  modified_seconds_ = status.st_mtime;
  descriptor_ = open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor_ < 0) return;
  elf_ = elf_begin(descriptor_, ELF_C_READ_MMAP, nullptr);
  if (elf_ != nullptr && elf_kind(elf_) != ELF_K_ELF) elf_end(std::exchange(elf_, nullptr));
}

ElfFile::~ElfFile() {
  elf_end(elf_);
  if (descriptor_ >= 0) close(descriptor_);
}

std::string_view ElfFile::BuildId() const {
  const void* id = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf_, &id);
  return size > 0 ? std::string_view(static_cast<const char*>(id), size) : std::string_view();
}

std::optional<ElfFile::DebugLink> ElfFile::FindDebugLink() const {
  GElf_Word checksum = 0;
  const char* name = dwelf_elf_gnu_debuglink(elf_, &checksum);
  if (name == nullptr) return std::nullopt;
  return DebugLink{name, checksum};
}

uint32_t ElfFile::Checksum() const {
  size_t size = 0;
  const char* contents = elf_rawfile(elf_, &size);
  return crc32_z(0, reinterpret_cast<const Bytef*>(contents), size);
}

// One pass over the symbols, which for a framework number a million, is quicker than sorting them.
std::vector<std::string_view> ElfFile::FunctionsAt(std::span<const uint64_t> addresses) const {
  std::vector<std::string_view> names(addresses.size());
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr ||
        (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)) {
      continue;
    }
    Elf_Data* symbols = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(symbols, index, &symbol) != nullptr; ++index) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
      for (auto at = std::lower_bound(addresses.begin(), addresses.end(), symbol.st_value);
           at != addresses.end() && *at - symbol.st_value < symbol.st_size; ++at) {
        std::string_view& known = names[at - addresses.begin()];
        const char* name = elf_strptr(elf_, header.sh_link, symbol.st_name);
        if (name != nullptr && known.empty()) known = name;
      }
    }
  }
  return names;
}

}  // namespace traceanalyze
