#include "analysis/replay/reshape.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace traceanalyze {
namespace {

struct Chunk {
  NodeIndex first = kNone;
  NodeIndex last = kNone;
  NodeIndex last_copy = kNone;
};

struct Chunks {
  std::vector<std::vector<Chunk>> of_device;  // In the order of issue.
  std::vector<Index> number_of_op;            // From 1 on each device; zero for none.
};

// Uploads issued together start a chunk, and other work joins the latest chunk that it waits for.
Chunks FindChunks(const RunModel& model) {
  const Trace& trace = model.trace;
  const WaitGraph& graph = model.graph;
  std::vector<std::vector<Chunk>> chunks(trace.devices.size());
  std::vector<OpIndex> last_issued(trace.devices.size(), kNone);
  std::vector<Index> chunk_number(trace.ops.size());
  for (NodeIndex index = 0; index <= model.last_node; ++index) {
    const Node& node = graph.nodes[index];
    if (node.kind != NodeKind::kOp || !model.scope.has_op[node.subject]) continue;
    const Op& op = trace.ops[node.subject];
    const DeviceIndex device = trace.DeviceOf(op);
    const OpIndex previous = std::exchange(last_issued[device], OpIndex{node.subject});
    Index& number = chunk_number[node.subject];

    if (op.direction == Direction::kUpload) {
      const bool continues = previous != kNone && trace.ops[previous].stream == op.stream &&
                             trace.ops[previous].direction == Direction::kUpload;
      if (!continues) chunks[device].push_back({.first = index});
      number = chunks[device].size();
    }
    for (const Edge& edge : graph.EdgesInto(index)) {
      if (!IsProgramOrder(edge.kind)) continue;
      const OpIndex earlier = graph.OpAt(edge.from);
      if (earlier == kNone || trace.DeviceOf(trace.ops[earlier]) != device) continue;
      number = std::max(number, chunk_number[earlier]);
    }
    if (number == 0) continue;
    chunks[device][number - 1].last = index;
    if (op.CrossesLink()) chunks[device][number - 1].last_copy = index;
  }
  return {std::move(chunks), std::move(chunk_number)};
}

void SetEngines(const RunModel& model, bool one_engine, Edit& edit) {
  edit.one_engine.assign(edit.one_engine.size(), one_engine);
  for (const Edge& edge : model.graph.edges) {
    if (edge.kind == EdgeKind::kEngineOrder) edit.Drop(model.graph.IndexOf(edge));
  }
}

}  // namespace

bool DealToStreams(const RunModel& model, uint32_t streams, Edit& edit) {
  const Trace& trace = model.trace;
  const WaitGraph& graph = model.graph;
  const Chunks found = FindChunks(model);
  // Whatever ordered the chunks before, by streams, events or graph edges, now only streams do.
  for (OpIndex op = 0; op < trace.ops.size(); ++op) {
    if (found.number_of_op[op] == 0) continue;
    for (const Edge& edge : graph.EdgesInto(graph.node_of_op[op])) {
      const OpIndex earlier = IsProgramOrder(edge.kind) ? graph.OpAt(edge.from) : kNone;
      if (earlier == kNone || trace.DeviceOf(trace.ops[earlier]) != trace.DeviceOf(trace.ops[op]))
        continue;
      const Index chunk = found.number_of_op[earlier];
      if (chunk != 0 && chunk != found.number_of_op[op]) edit.Drop(graph.IndexOf(edge));
    }
  }
  for (const std::vector<Chunk>& chunks : found.of_device) {
    for (size_t turn = streams; turn < chunks.size(); ++turn) {
      edit.Add(chunks[turn].first, Edge{.from = chunks[turn - streams].last});
    }
  }
  return std::ranges::any_of(found.of_device, [](const auto& chunks) { return chunks.size() > 1; });
}

void UseOneEngine(const RunModel& model, IssueStyle style, Edit& edit) {
  SetEngines(model, true, edit);
  edit.uploads_first = style == IssueStyle::kBreadthFirst;
  if (style == IssueStyle::kBreadthFirst) return;
  const Chunks found = FindChunks(model);
  for (const std::vector<Chunk>& chunks : found.of_device) {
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
    if (!model.scope.has_op[index] || !op.CrossesLink() || op.IsMigration()) continue;
    const NodeIndex node = model.graph.node_of_op[index];
    const Nanos on_link = PinnedTime(edit.links[model.trace.DeviceOf(op)], op);
    edit.SetDuration(node, SaturatesLink(op) ? on_link : std::max(on_link, edit.DurationOf(node)));
  }
}

}  // namespace traceanalyze
