#include "symbols/recorded_stacks.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "symbols/symbol_file.h"

namespace traceanalyze {
namespace {

RecordedStacks DecodeStacks(const format::FileContents& contents) {
  RecordedStacks stacks;
  absl::flat_hash_map<uint64_t, std::string_view> strings;
  for (const format::ChunkView& chunk : contents.chunks) {
    if (chunk.kind != format::ChunkKind::kDefinitions) continue;
    for (format::Decoder record(chunk.payload); record.Next();) {
      if (record.type() == format::RecordType::kString) {
        strings[record.As<format::StringRecord>().id] = record.text();
      } else if (record.type() == format::RecordType::kModule) {
        const auto module = record.As<format::ModuleRecord>();
        stacks.modules[module.id] = {std::string(strings[module.path]), std::string(record.text()),
                                     module.file_bytes, module.modified_seconds};
      } else if (record.type() == format::RecordType::kFrame) {
        const auto frame = record.As<format::FrameRecord>();
        RecordedFrame& decoded = stacks.frames[frame.id];
        decoded = {frame.module, frame.offset, frame.is_python != 0};
        if (decoded.is_python) {
          decoded.symbols = {{std::string(strings[frame.function]),
                              std::string(strings[frame.file]), static_cast<uint32_t>(frame.line)}};
        }
      } else if (record.type() == format::RecordType::kStackNode) {
        stacks.nodes.push_back(record.As<format::StackNodeRecord>());
      }
    }
  }
  return stacks;
}

// Returns whether any frame is newly resolved.
bool ResolveNewFrames(RecordedStacks& stacks) {
  std::map<uint64_t, std::multimap<uint64_t, RecordedFrame*>> unresolved;  // By module and offset.
  for (auto& [id, frame] : stacks.frames) {
    // The kernel's own module has a bare name, and no machine has a file of it.
    const auto module = stacks.modules.find(frame.module);
    if (frame.symbols.empty() && module != stacks.modules.end() &&
        !module->second.path.starts_with("linux-vdso")) {
      unresolved[frame.module].emplace(frame.offset, &frame);
    }
  }
  for (const auto& [module, frames] : unresolved) {
    std::vector<uint64_t> offsets;
    for (const auto& [offset, frame] : frames) offsets.push_back(offset);
    if (auto chains = Symbolize(stacks.modules[module], offsets)) {
      auto chain = chains->begin();
      for (const auto& [offset, frame] : frames) frame->symbols = std::move(*chain++);
    } else {
      stacks.missing_modules.push_back(stacks.modules[module].path);
    }
  }
  return unresolved.size() > stacks.missing_modules.size();
}

}  // namespace

RecordedStacks ResolveStacks(const std::filesystem::path& file,
                             const format::FileContents& contents) {
  RecordedStacks stacks = DecodeStacks(contents);
  SymbolsByFrame stored = LoadSymbols(SymbolFileOf(file));
  for (auto& [id, frame] : stacks.frames) {
    if (!frame.is_python) frame.symbols = std::move(stored[id]);
  }
  if (!ResolveNewFrames(stacks)) return stacks;
  // The rest of `stored` stays, since it may be for a ring's other parts.
  for (const auto& [id, frame] : stacks.frames) {
    if (!frame.is_python) stored[id] = frame.symbols;
  }
  StoreSymbols(SymbolFileOf(file), stored);
  return stacks;
}

}  // namespace traceanalyze
