#include "readers/recording/stacks.h"

#include <absl/strings/str_format.h>

#include <algorithm>
#include <vector>

#include "base/units.h"
#include "symbols/recorded_stacks.h"

namespace traceanalyze {

ProcessStacks::ProcessStacks(const RecordingFile& file, TraceBuilder& builder) : builder_(builder) {
  // Only a damaged file has more, and it would multiply them by its number of nodes.
  constexpr size_t kMaxInlinedFrames = 64;

  RecordedStacks recorded = file.Stacks();
  absl::flat_hash_map<uint64_t, std::vector<Index>> frames;  // The outermost first.
  for (auto& [id, frame] : recorded.frames) {
    frame.symbols.resize(std::clamp<size_t>(frame.symbols.size(), 1, kMaxInlinedFrames));
    const StringId module = builder.InternString(recorded.modules[frame.module].path);
    for (auto symbol = frame.symbols.rbegin(); symbol != frame.symbols.rend(); ++symbol) {
      frames[id].push_back(builder.InternFrame({.function = builder.InternString(symbol->function),
                                                .file = builder.InternString(symbol->file),
                                                .module = module,
                                                .line = symbol->line,
                                                .offset = frame.offset,
                                                .is_python = frame.is_python}));
    }
  }
  for (const format::StackNodeRecord& node : recorded.nodes) {
    StackIndex stack = (*this)[node.caller];
    for (const Index frame : frames[node.frame]) stack = builder.InternStack(frame, stack);
    if (node.id != 0) stacks_[node.id] = stack;
  }

  if (!stacks_.empty()) builder.source().facts.stacks = true;
  if (!recorded.missing_modules.empty()) {
    builder.AddNote(absl::StrFormat(
        "Call sites in %s, such as %s, have no names, because this machine lacks those builds. "
        "Analyze the recording once where it was made, and it keeps the names.",
        FormatCount(recorded.missing_modules.size(), "module"), recorded.missing_modules.front()));
  }
}

StackIndex ProcessStacks::CalledFrom(StackIndex caller, uint64_t id) {
  // Far more than a sample has. A damaged file would multiply them by its number of stacks.
  constexpr size_t kMostFrames = 256;
  const StackIndex inner = (*this)[id];
  if (caller == kNone || inner == kNone) return caller == kNone ? inner : caller;
  const auto [joined, is_new] = joined_.try_emplace({caller, inner}, caller);
  if (!is_new) return joined->second;
  std::vector<Index> frames;
  for (StackIndex at = inner; at != kNone && frames.size() < kMostFrames;
       at = builder_.stack(at).caller) {
    frames.push_back(builder_.stack(at).frame);
  }
  for (; !frames.empty(); frames.pop_back()) {
    joined->second = builder_.InternStack(frames.back(), joined->second);
  }
  return joined->second;
}

}  // namespace traceanalyze
