#include "analysis/replay/reshape.h"

#include <vector>

namespace traceanalyze {
namespace {

struct Chunk {
  NodeIndex first = kNone;
  NodeIndex last = kNone;
  NodeIndex last_copy = kNone;
};

// For each device, in the order of issue.
std::vector<std::vector<Chunk>> FindChunks(const RunModel& model) {
  struct OpenChunk {
    Index position = kNone;
    bool past_uploads = false;
  };
  std::vector<std::vector<Chunk>> chunks(model.trace.devices.size());
  std::vector<OpenChunk> open(model.trace.streams.size());
  for (NodeIndex index = 0; index <= model.last_node; ++index) {
    const Node& node = model.graph.nodes[index];
    if (node.kind != NodeKind::kOp || !model.scope.has_op[node.subject]) continue;
    const Op& op = model.trace.ops[node.subject];
    std::vector<Chunk>& of_device = chunks[model.trace.DeviceOf(op)];
    OpenChunk& current = open[op.stream];
    const bool is_upload = op.direction == Direction::kUpload;
    if (is_upload && (current.position == kNone || current.past_uploads)) {
      current = {.position = static_cast<Index>(of_device.size())};
      of_device.push_back({.first = index});
    }
    if (current.position == kNone) continue;
    current.past_uploads = !is_upload;
    of_device[current.position].last = index;
    if (op.CrossesLink()) of_device[current.position].last_copy = index;
  }
  return chunks;
}

void SetEngines(const RunModel& model, bool one_engine, Edit& edit) {
  edit.one_engine.assign(edit.one_engine.size(), one_engine);
  for (const Edge& edge : model.graph.edges) {
    if (edge.kind == EdgeKind::kEngineOrder) edit.Drop(model.graph.IndexOf(edge));
  }
}

}  // namespace

bool DealToStreams(const RunModel& model, uint32_t streams, Edit& edit) {
  bool dealt = false;
  for (const std::vector<Chunk>& chunks : FindChunks(model)) {
    for (size_t turn = 1; turn < chunks.size(); ++turn) {
      DropEdges(model.graph, chunks[turn].first, EdgeKind::kStream, edit);
      if (turn >= streams) edit.Add(chunks[turn].first, Edge{.from = chunks[turn - streams].last});
      dealt = true;
    }
  }
  return dealt;
}

void UseOneEngine(const RunModel& model, IssueStyle style, Edit& edit) {
  SetEngines(model, true, edit);
  edit.uploads_first = style == IssueStyle::kBreadthFirst;
  if (style == IssueStyle::kBreadthFirst) return;
  for (const std::vector<Chunk>& chunks : FindChunks(model)) {
    for (size_t turn = 1; turn < chunks.size(); ++turn) {
      edit.Add(chunks[turn].first, Edge{.from = chunks[turn - 1].last_copy});
    }
  }
}

void UseTwoEngines(const RunModel& model, Edit& edit) { SetEngines(model, false, edit); }

void UseLinkRate(const RunModel& model, double bytes_per_second, Edit& edit) {
  for (LinkRates& link : edit.links) link.bytes_per_second = {bytes_per_second, bytes_per_second};
  for (OpIndex index = 0; index < model.trace.ops.size(); ++index) {
    const Op& op = model.trace.ops[index];
    if (!model.scope.has_op[index] || !SaturatesLink(op)) continue;
    edit.SetDuration(model.graph.node_of_op[index],
                     PinnedTime(edit.links[model.trace.DeviceOf(op)], op));
  }
}

}  // namespace traceanalyze
