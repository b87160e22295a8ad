#include "symbols/symbolizer.h"

#include <absl/strings/escaping.h>

#include <memory>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/demangle.h"
#include "symbols/debug_info.h"
#include "symbols/elf_file.h"

namespace traceanalyze {
namespace {

bool IsBuild(const ElfFile& file, const ModuleIdentity& module) {
  if (!file.is_open() || file.BuildId() != module.build_id) return false;
  return !module.build_id.empty() ||
         (file.bytes() == module.file_bytes && file.modified_seconds() == module.modified_seconds);
}

std::unique_ptr<ElfFile> FindDebugFile(const ElfFile& binary, const ModuleIdentity& module,
                                       const std::filesystem::path& root) {
  std::vector<std::filesystem::path> candidates;
  if (const std::string id = absl::BytesToHexString(module.build_id); !id.empty()) {
    candidates.push_back(root / ".build-id" / id.substr(0, 2) / (id.substr(2) + ".debug"));
  }
  const auto link = IsBuild(binary, module) ? binary.FindDebugLink() : std::nullopt;
  if (link) {
    std::error_code ignored;
    const auto folder = std::filesystem::canonical(binary.path(), ignored).parent_path();
    for (const auto& place : {folder, folder / ".debug", root / folder.relative_path()}) {
      candidates.push_back(place / link->name);
    }
  }
  for (const std::filesystem::path& candidate : candidates) {
    auto file = std::make_unique<ElfFile>(candidate);
    if (!file->is_open()) continue;
    if (module.build_id.empty() ? link && file->Checksum() == link->checksum
                                : file->BuildId() == module.build_id) {
      return file;
    }
  }
  return nullptr;
}

// The symbol table names a local function in full, where DWARF gives only its last part.
void NameOutermostFunctions(const ElfFile& file, std::span<const uint64_t> offsets,
                            std::vector<InlineChain>& chains) {
  const std::vector<std::string_view> names = file.FunctionsAt(offsets);
  for (size_t i = 0; i < names.size(); ++i) {
    // What follows a dot or an at sign marks a compiler's clone or a symbol's version.
    const std::string_view name = names[i].substr(0, names[i].find_first_of(".@"));
    if (!name.empty()) chains[i].back().function = Demangle(name);
  }
}

}  // namespace

std::optional<std::vector<InlineChain>> Symbolize(const ModuleIdentity& module,
                                                  std::span<const uint64_t> offsets,
                                                  const std::filesystem::path& debug_root) {
  const ElfFile binary(module.path);
  const bool has_binary = IsBuild(binary, module);
  const std::unique_ptr<ElfFile> debug_file = FindDebugFile(binary, module, debug_root);
  if (!has_binary && !debug_file) return std::nullopt;

  std::optional<std::vector<InlineChain>> chains;
  if (debug_file) chains = ReadDebugInfo(*debug_file, offsets);
  if (!chains && has_binary) chains = ReadDebugInfo(binary, offsets);
  if (!chains) chains.emplace(offsets.size());
  for (InlineChain& chain : *chains) {
    if (chain.empty()) chain.emplace_back();
  }
  if (debug_file) NameOutermostFunctions(*debug_file, offsets, *chains);
  if (has_binary) NameOutermostFunctions(binary, offsets, *chains);
  return chains;
}

}  // namespace traceanalyze
