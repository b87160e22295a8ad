#include "analysis/graph/dispatch_latency.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "base/statistics.h"

namespace traceanalyze {
namespace {

enum class Route : uint8_t { kSubmit, kSameStream, kOtherStream, kGraph, kResource };
constexpr size_t kLatencyClasses = 5 * kLaneCount * kLaneCount;

size_t LatencyClass(Route route, Lane from, Lane to) {
  return (static_cast<size_t>(route) * kLaneCount + static_cast<size_t>(from)) * kLaneCount +
         static_cast<size_t>(to);
}

// Nothing for an edge whose lag is already settled.
std::optional<size_t> LatencyClass(const Trace& trace, const WaitGraph& graph, const Edge& edge,
                                   Lane to) {
  if (edge.lag != 0 || edge.kind == EdgeKind::kMissingCall || edge.kind == EdgeKind::kBacklog)
    return std::nullopt;
  const Route route = edge.kind == EdgeKind::kSubmit   ? Route::kSubmit
                      : edge.kind == EdgeKind::kStream ? Route::kSameStream
                      : edge.kind == EdgeKind::kGraph  ? Route::kGraph
                                                       : Route::kOtherStream;
  return LatencyClass(route, LaneOf(trace, graph, edge.from), to);
}

// A mean, so that the gaps of a long chain add up rightly, but of the ordinary gaps only.
Nanos UsualGap(std::vector<int32_t>& gaps) {
  if (gaps.empty()) return 0;
  const Nanos limit = std::max<Nanos>(kDispatchTolerance, Nanos{5} * Quantile(gaps, 0.5));
  Nanos sum = 0;
  Nanos count = 0;
  for (const int32_t gap : gaps) {
    if (gap > limit) continue;
    sum += gap;
    ++count;
  }
  return (sum + count / 2) / count;
}

std::array<Nanos, kLatencyClasses> MeasureLatencies(const Trace& trace, Interval window,
                                                    const WaitGraph& graph) {
  std::array<std::vector<int32_t>, kLatencyClasses> inside;
  std::array<std::vector<int32_t>, kLatencyClasses> outside;
  for (const NodeIndex index : graph.op_nodes()) {
    const Node& node = graph.nodes[index];
    // Where a segment's records begin, a wait for work that was not read would pass for a latency.
    if (node.time.start < trace.segment.own.start) continue;
    const Lane lane = LaneOf(trace.ops[node.subject]);

    const Edge* last = nullptr;
    Nanos released = 0;
    for (const Edge& edge : graph.EdgesInto(index)) {
      if (graph.ReleaseOf(edge) + edge.lag < released) continue;
      released = graph.ReleaseOf(edge) + edge.lag;
      last = &edge;
    }
    if (last == nullptr) continue;
    std::optional<size_t> kind = LatencyClass(trace, graph, *last, lane);

    if (const Nanos freed = graph.resources.ReleaseFor(trace, node.subject).time;
        freed > released) {
      released = freed;
      kind = LatencyClass(Route::kResource, lane, lane);
    }
    const Nanos gap = node.time.start - released;
    if (!kind || gap < 0 || gap > kSlowestDispatch) continue;
    (window.Contains(node.time.start) ? inside : outside)[*kind].push_back(gap);
  }

  std::array<Nanos, kLatencyClasses> latencies = {};
  for (size_t kind = 0; kind < kLatencyClasses; ++kind) {
    latencies[kind] = UsualGap(inside[kind].empty() ? outside[kind] : inside[kind]);
  }
  return latencies;
}

}  // namespace

void ApplyDispatchLatency(const Trace& trace, Interval window, WaitGraph& graph) {
  const std::array<Nanos, kLatencyClasses> latencies = MeasureLatencies(trace, window, graph);
  for (const NodeIndex index : graph.op_nodes()) {
    const Node& node = graph.nodes[index];
    const Lane lane = LaneOf(trace.ops[node.subject]);
    for (EdgeIndex edge = node.first_edge; edge < graph.EdgesEnd(index); ++edge) {
      if (const auto kind = LatencyClass(trace, graph, graph.edges[edge], lane)) {
        graph.edges[edge].lag = latencies[*kind];
      }
    }
  }
  for (const Lane lane : {Lane::kUpload, Lane::kDownload, Lane::kKernel}) {
    graph.handover[static_cast<size_t>(lane)] =
        latencies[LatencyClass(Route::kResource, lane, lane)];
  }
}

}  // namespace traceanalyze
