#include "symbols/symbol_file.h"

#include <absl/container/flat_hash_map.h>

#include <fstream>
#include <ostream>
#include <sstream>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/output.h"
#include "format/chunks.h"
#include "format/parts.h"
#include "format/stack_records.h"

namespace traceanalyze {
namespace {

// Each chunk has whole frames and all of their strings, so that damage loses no more than it.
void EncodeSymbols(const SymbolsByFrame& symbols, std::ostream& out) {
  format::FileEncoder file;
  format::Encoder records;
  absl::flat_hash_map<std::string_view, uint64_t> strings;
  const auto intern = [&](std::string_view text) {
    const auto [entry, is_new] = strings.try_emplace(text, strings.size() + 1);
    if (is_new) records.Add(format::StringRecord{entry->second}, text);
    return entry->second;
  };
  out << format::FileEncoder::Header();
  for (const auto& [id, chain] : symbols) {
    for (const Symbol& symbol : chain) {
      records.Add(
          format::SymbolRecord{id, symbol.line, intern(symbol.function), intern(symbol.file)});
    }
    if (records.bytes() >= format::kChunkTargetBytes) {
      out << file.Chunk(format::ChunkKind::kDefinitions, records);
      strings.clear();
    }
  }
  out << file.Chunk(format::ChunkKind::kDefinitions, records);
}

}  // namespace

std::filesystem::path SymbolFileOf(std::filesystem::path process_file) {
  const std::string stem = process_file.stem();
  return process_file.replace_filename(std::string(format::WithoutPartNumber(stem)) + ".symbols");
}

SymbolsByFrame LoadSymbols(const std::filesystem::path& file) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return {};
  std::ostringstream buffer;
  buffer << std::ifstream(file, std::ios::binary).rdbuf();
  const std::string bytes = std::move(buffer).str();
  if (format::FileVersion(bytes) != format::kVersion) return {};

  SymbolsByFrame symbols;
  for (const format::ChunkView& chunk : format::ScanFile(bytes).chunks) {
    absl::flat_hash_map<uint64_t, std::string_view> strings;
    for (format::Decoder record(chunk.payload); record.Next();) {
      if (record.type() == format::RecordType::kString) {
        strings[record.As<format::StringRecord>().id] = record.text();
      } else if (record.type() == format::RecordType::kSymbol) {
        const auto symbol = record.As<format::SymbolRecord>();
        symbols[symbol.frame].push_back({std::string(strings[symbol.function]),
                                         std::string(strings[symbol.file]),
                                         static_cast<uint32_t>(symbol.line)});
      }
    }
  }
  return symbols;
}

void StoreSymbols(const std::filesystem::path& file, const SymbolsByFrame& symbols) {
  try {
    WriteFileAtomically(file, [&symbols](std::ostream& out) { EncodeSymbols(symbols, out); });
  } catch (const Error&) {
    return;
  }
}

}  // namespace traceanalyze
