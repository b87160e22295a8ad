#include "analysis/replay/servers.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace traceanalyze {
namespace {

// Operations that become ready within a dispatch of each other are a tie, which the recorded order
// should settle. So a choice is put off this long, and then backdated.
constexpr Nanos kChoiceDelay = 5 * kMicrosecond;

}  // namespace

Servers::Servers(const RunModel& model, const Edit& edit)
    : model_(model),
      edit_(edit),
      servers_(model.trace.devices.size() * kResourcesPerDevice),
      crowds_(model.trace.devices.size()) {}

std::optional<Interval> Servers::ServeAlone(NodeIndex node, Nanos ready) {
  const OpIndex op = model_.graph.nodes[node].subject;
  const Index index = ServerOf(model_.trace.ops[op]);
  Server& server = servers_[index];
  const Index opposite = edit_.IsDirect(node) ? OppositeOf(index) : kNone;
  if (ready < server.free_at || (opposite != kNone && ready < servers_[opposite].free_at) ||
      model_.graph.resources.previous_holder[op] != server.last_started) {
    return std::nullopt;
  }
  const Nanos end = ready + edit_.DurationOf(node);
  if (model_.graph.resources.small_kernels.Includes(op)) {
    const bool is_in_turn = ready >= crowds_[index / kResourcesPerDevice].latest_start;
    if (!is_in_turn || JoinCrowd(node, ready)) return std::nullopt;
    return Interval{ready, end};
  }
  server.last_started = op;
  server.free_at = end - OverhangOf(node);
  return Interval{ready, end};
}

std::optional<Servers::Completion> Servers::NextCompletion() {
  while (!events_.empty()) {
    const Event event = events_.Pop();
    if (event.step() == Step::kArrive) {
      if (const auto done = Arrive(event.subject(), event.time())) return done;
      continue;
    }
    Server& server = servers_[event.subject()];
    if (event.step() == Step::kChoose) {
      const Waiter next = server.waiting.top();
      server.waiting.pop();
      Start(event.subject(), next);
    } else if (event.version() == server.version) {
      return Release(event.subject(), event.time());
    }
  }
  return std::nullopt;
}

std::optional<Servers::Completion> Servers::Arrive(NodeIndex node, Nanos now) {
  if (model_.graph.resources.small_kernels.Includes(model_.graph.nodes[node].subject)) {
    std::optional<Nanos> later = HeldByLargeKernel(node, now);
    if (!later) later = JoinCrowd(node, now);
    if (!later) return Completion{node, {now, now + edit_.DurationOf(node)}};
    Submit(node, *later + model_.graph.handover[static_cast<size_t>(Lane::kKernel)]);
    return std::nullopt;
  }

  const Op& op = OpOf(node);
  const Index index = ServerOf(op);
  Server& server = servers_[index];
  if (server.running != kNone && edit_.IsSentFirst(node) && !edit_.IsSentFirst(server.running)) {
    server.remaining += static_cast<double>(edit_.DurationOf(node));
    Retime(index, now);
    return Completion{node, {now, now + edit_.DurationOf(node)}};
  }

  // Operations are numbered in the order in which they started.
  const bool yields = edit_.uploads_first && op.direction == Direction::kDownload;
  const uint64_t tier = edit_.IsSentFirst(node) ? 0 : yields ? 2 : 1;
  const Waiter waiter = {tier << 32 | model_.graph.nodes[node].subject, node, now};
  const bool is_idle = server.running == kNone && !server.choosing;
  const OpIndex subject = model_.graph.nodes[node].subject;
  if (is_idle && model_.graph.resources.previous_holder[subject] == server.last_started) {
    Start(index, waiter);  // It was next in the recorded run, so no other could be preferred.
    return std::nullopt;
  }
  server.waiting.push(waiter);
  if (is_idle) ScheduleChoice(index, now);
  return std::nullopt;
}

std::optional<Nanos> Servers::HeldByLargeKernel(NodeIndex node, Nanos now) const {
  const WaitGraph& graph = model_.graph;
  const OpIndex op = graph.nodes[node].subject;
  if (graph.resources.RanBesideHolder(model_.trace, op)) return std::nullopt;
  const Server& server = servers_[ServerOf(OpOf(node))];
  const auto went_before = [&](NodeIndex large) {
    return OpIndex{graph.nodes[large].subject} < op;
  };
  if (server.running == kNone) {
    const bool is_next = server.choosing && went_before(server.waiting.top().node);
    return is_next ? std::optional(now + kChoiceDelay) : std::nullopt;
  }
  if (!went_before(server.running)) return std::nullopt;

  Nanos early = OverhangOf(server.running);
  if (const auto own = graph.resources.head_start.find(op);
      own != graph.resources.head_start.end() &&
      server.last_started == graph.resources.previous_holder[op]) {
    early = own->second;
  }
  const Nanos opens = server.started + edit_.DurationOf(server.running) - early;
  return opens > now ? std::optional(opens) : std::nullopt;
}

std::optional<Nanos> Servers::JoinCrowd(NodeIndex node, Nanos now) {
  Crowd& crowd = crowds_[model_.trace.DeviceOf(OpOf(node))];
  for (; !crowd.endings.empty() && crowd.endings.top().first <= now; crowd.endings.pop()) {
    crowd.demand -= crowd.endings.top().second;
  }
  const uint64_t demand = model_.graph.resources.small_kernels.DemandOf(OpOf(node));
  if (crowd.demand + demand > SmallKernels::kCapacity) return crowd.endings.top().first;
  crowd.endings.emplace(now + edit_.DurationOf(node), demand);
  crowd.demand += demand;
  crowd.latest_start = now;
  return std::nullopt;
}

Servers::Completion Servers::Release(Index index, Nanos now) {
  Server& server = servers_[index];
  const NodeIndex node = std::exchange(server.running, kNone);
  server.free_at = now;
  server.release.reset();
  if (!server.waiting.empty()) ScheduleChoice(index, now);
  if (edit_.IsDirect(node)) RetimeOpposite(index, now);
  return {node, {server.started, now + OverhangOf(node)}};
}

void Servers::ScheduleChoice(Index index, Nanos now) {
  servers_[index].choosing = true;
  events_.Push({now + kChoiceDelay, Step::kChoose, index});
}

void Servers::Start(Index index, const Waiter& next) {
  Server& server = servers_[index];
  const Nanos handover = model_.graph.handover[static_cast<size_t>(LaneOf(OpOf(next.node)))];
  const Nanos start = next.ready < server.free_at ? server.free_at + handover : next.ready;
  server.running = next.node;
  server.last_started = model_.graph.nodes[next.node].subject;
  server.choosing = false;
  server.started = server.updated = start;
  server.remaining = static_cast<double>(edit_.DurationOf(next.node) - OverhangOf(next.node));
  Retime(index, start);
  if (edit_.IsDirect(next.node)) RetimeOpposite(index, start);
}

// Credits the progress made so far, and schedules the release at the speed that holds from now.
void Servers::Retime(Index index, Nanos now) {
  Server& server = servers_[index];
  now = std::max(now, server.updated);
  server.remaining = std::max(0.0, server.remaining - (now - server.updated) * server.speed);
  server.updated = now;

  server.speed = 1;
  if (const Index opposite = OppositeOf(index);
      opposite != kNone && edit_.IsDirect(server.running)) {
    const NodeIndex other = servers_[opposite].running;
    if (other != kNone && edit_.IsDirect(other)) {
      const LinkRates& link = edit_.links[index / kResourcesPerDevice];
      server.speed = link.two_way_share[index % kResourcesPerDevice];
    }
  }
  const auto time_left = static_cast<Nanos>(std::ceil(server.remaining / server.speed - 0.5));
  if (std::exchange(server.release, now + time_left) == now + time_left) return;
  events_.Push({now + time_left, Step::kRelease, index, ++server.version});
}

void Servers::RetimeOpposite(Index index, Nanos now) {
  const Index opposite = OppositeOf(index);
  if (opposite != kNone && servers_[opposite].running != kNone) Retime(opposite, now);
}

Index Servers::ServerOf(const Op& op) const {
  const DeviceIndex device = model_.trace.DeviceOf(op);
  const bool shared = op.direction == Direction::kDownload && edit_.one_engine[device];
  return device * kResourcesPerDevice + static_cast<Index>(shared ? Lane::kUpload : LaneOf(op));
}

Index Servers::OppositeOf(Index server) {
  const auto lane = static_cast<Lane>(server % kResourcesPerDevice);
  if (lane == Lane::kKernel) return kNone;
  return lane == Lane::kUpload ? server + 1 : server - 1;
}

Nanos Servers::OverhangOf(NodeIndex node) const {
  const Node& found = model_.graph.nodes[node];
  const Nanos overhang = model_.graph.resources.OverhangOf(found.subject);
  if (overhang == 0) return 0;
  // It is the same share of an operation that an edit made shorter.
  const double share = static_cast<double>(overhang) / static_cast<double>(found.time.duration());
  return std::llround(share * static_cast<double>(edit_.DurationOf(node)));
}

}  // namespace traceanalyze
