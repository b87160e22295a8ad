#include "report/html/packed_timeline.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <new>
#include <tuple>
#include <utility>
#include <vector>

#include "base/text.h"
#include "base/units.h"
#include "report/html/columns.h"
#include "report/html/packed_stacks.h"
#include "report/html/timeline_spans.h"
#include "report/json/json.h"
#include "report/json/object.h"
#include "report/json/parts.h"
#include "report/narrative/phrases.h"
#include "report/narrative/source_lines.h"
#include "report/site_catalog.h"

namespace traceanalyze {
namespace {

constexpr size_t kMostTimelineOps = 1'500'000;
constexpr size_t kMostOtherCalls = 250'000;  // Those that issue no operation; the longest are kept.
constexpr size_t kMostSpans = 100'000;       // Of each kind; likewise.

std::string DeflateToBase64(const std::string& plain) {
  uLongf size = compressBound(plain.size());
  std::string packed(size, '\0');
  // The columns hold few long repeats, so a higher level only takes longer.
  if (compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
                reinterpret_cast<const Bytef*>(plain.data()), plain.size(), 4) != Z_OK) {
    throw std::bad_alloc();
  }
  packed.resize(size);
  return absl::Base64Escape(packed);
}

// An example's parties are drawn wherever they are.
Selection FirstOps(const Report& report, std::span<const Story> stories, size_t most) {
  std::vector<bool> chosen = report.program.scope.has_op;
  size_t count = 0;
  for (auto&& is_chosen : chosen) is_chosen = is_chosen && ++count <= most;
  for (const Story& story : stories) {
    for (const Party& party : story.parties) {
      if (party.op != kNone) chosen[party.op] = true;
    }
  }
  return Selection(chosen);
}

Selection CallsAround(const Report& report, std::span<const Story> stories, const Selection& ops) {
  const Trace& trace = report.trace;
  std::vector<bool> chosen(trace.calls.size());
  Nanos end = 0;
  for (const OpIndex op : ops.rows) {
    if (trace.ops[op].call != kNone) chosen[trace.ops[op].call] = true;
    end = std::max(end, trace.ops[op].time.end);
  }
  std::vector<CallIndex> others;
  for (CallIndex call = 0; call < chosen.size() && trace.calls[call].time.start <= end; ++call) {
    if (report.program.scope.has_call[call] && !chosen[call]) others.push_back(call);
  }
  std::ranges::stable_sort(others, std::greater(),
                           [&](CallIndex call) { return trace.calls[call].time.duration(); });
  others.resize(std::min(others.size(), kMostOtherCalls));
  for (const Story& story : stories) {
    for (const Party& party : story.parties) others.push_back(party.call);
    for (const Place& place : story.places) others.push_back(place.call);
  }
  for (const CallIndex call : others) {
    if (call != kNone) chosen[call] = true;
  }
  return Selection(chosen);
}

std::string RankedDeviceName(const Trace& trace, DeviceIndex device) {
  const ProcessIndex owner = trace.devices[device].first_process;
  if (owner >= trace.processes.size()) return DeviceName(trace, device);
  const std::optional<int>& rank = trace.processes[owner].rank;
  const bool is_shared = std::ranges::any_of(trace.contexts, [&](const Context& context) {
    return context.device == device && context.process != owner;
  });
  if (!rank || is_shared) return DeviceName(trace, device);
  return absl::StrFormat("GPU %d of rank %d", trace.devices[device].id, *rank);
}

std::string OwnerName(const Trace& trace, ProcessIndex index) {
  const Process& process = trace.processes[index];
  if (process.rank) return "Host of rank " + RankPhrase(*process.rank, process.host);
  return trace.processes.size() > 1 ? absl::StrFormat("Host, process %d", process.pid) : "Host";
}

Json TopologyJson(const Report& report) {
  const Trace& trace = report.trace;
  Json devices = Json::array();
  for (const DeviceOccupancy& device : report.diagnosis.occupancy.devices) {
    Json streams = Json::array();
    for (const StreamOccupancy& used : device.streams) {
      streams.push_back({{"index", used.stream}, {"name", StreamName(trace, used.stream)}});
    }
    const LinkRates& link = report.diagnosis.links[device.device].rates;
    devices.push_back({{"name", Shown(RankedDeviceName(trace, device.device))},
                       {"streams", streams},
                       {"bytesPerSecond", link.bytes_per_second},
                       {"copyCost", link.copy_cost}});
  }
  Json threads = Json::array();
  for (const Thread& thread : trace.threads) {
    threads.push_back({{"name", absl::StrFormat("thread %d", thread.id)},
                       {"owner", Shown(OwnerName(trace, thread.process))}});
  }
  return {{"devices", devices}, {"threads", threads}};
}

// The same stories, with the examples and calls that a close-up has for them, or else with none.
std::vector<Story> AsToldBy(const Report& close_up, std::span<const Story> told) {
  std::vector<Story> stories(told.begin(), told.end());
  const std::vector<Story> close = Stories(close_up);
  for (Story& story : stories) {
    const auto same = std::ranges::find(close, story.rule, &Story::rule);
    story.parties.clear();
    if (same == close.end()) continue;
    story.example = same->example;
    story.parties = same->parties;
    for (Place& place : story.places) {
      const auto there = std::ranges::find(same->places, place.where, &Place::where);
      if (there != same->places.end()) place.call = there->call;
    }
  }
  return stories;
}

// One attempt at the timeline, with times in units of `quantum`.
class TimelinePacker {
 public:
  // `listed` are the phases of the page's table, whose rows the timeline's must match.
  TimelinePacker(const Report& report, std::span<const PhaseDiagnosis> listed,
                 std::span<const Story> stories, size_t most_ops, Nanos quantum)
      : report_(report),
        trace_(report.trace),
        phases_(listed.size()),
        stories_(stories),
        most_ops_(most_ops),
        ops_(FirstOps(report, stories, most_ops)),
        calls_(CallsAround(report, stories, ops_)),
        sites_(report.program.sites),
        stacks_(report.program),
        origin_(report.program.scope.window.start),
        quantum_(quantum) {
    std::ranges::transform(listed, phases_.begin(),
                           [](const PhaseDiagnosis& phase) { return &phase; });
    for (const PhaseDiagnosis& phase : report.diagnosis.phases) {
      const auto row = std::ranges::find(listed, phase.name, &PhaseDiagnosis::name);
      if (row == listed.end()) phases_.emplace_back();
      phases_[row_of_phase_.emplace_back(row == listed.end() ? phases_.size() - 1
                                                             : row - listed.begin())] = &phase;
    }
  }

  size_t op_count() const { return std::min(most_ops_, ops_.rows.size()); }

  std::string Pack(SourceLines& sources) {
    const TimelineSpans spans = FindTimelineSpans(report_, std::min(kMostSpans, most_ops_));
    std::string columns = CallColumns();
    columns += OpColumns();
    columns += SpanColumns(spans.spans);
    columns += stacks_.Columns();
    Json header = TopologyJson(report_);
    header["spanCount"] = spans.spans.size();
    header["labels"] = spans.labels;
    header["phases"] = PhasesJson();
    const Index focus = report_.diagnosis.focus.phase;
    header["mainPhase"] = focus == kNone ? -1 : static_cast<int32_t>(row_of_phase_[focus]);
    header["stackCount"] = stacks_.size();
    header["frames"] = stacks_.frames();
    header["origin"] = origin_;
    header["duration"] = report_.program.scope.window.duration();
    header["quantum"] = quantum_;
    header["callCount"] = calls_.rows.size();
    header["opCount"] = ops_.rows.size();
    header["caveat"] = Caveat();
    header["hasFixes"] = report_.diagnosis.verdict.kind == VerdictKind::kSerialization &&
                         report_.diagnosis.fixed_duration.estimate.has_value();
    header["fixedDuration"] =
        report_.diagnosis.fixed_duration.estimate.value_or(Estimate()).expected;
    header["kinds"] = kinds_;
    header["waits"] = waits_;
    header["sites"] = SitesJson(sources);
    header["stories"] = StoriesJson();
    return DeflateToBase64(CompactJson(header) + "\n" + columns);
  }

 private:
  int64_t Ticks(Nanos time) const { return (time - origin_) / quantum_; }
  int64_t Ticks(Interval time) const { return Ticks(time.end) - Ticks(time.start); }

  std::string CallColumns() {
    Column start, duration, thread, site, stack, awaited;
    for (const CallIndex index : calls_.rows) {
      const Call& call = trace_.calls[index];
      start.AddDelta(Ticks(call.time.start));
      duration.Add(Ticks(call.time));
      thread.Add(call.thread);
      site.Add(sites_.Add(index));
      stack.Add(stacks_.Add(call.stack));
      awaited.Add(ops_.PositionOf(report_.awaited[index]));
    }
    return JoinColumns({&start, &duration, &thread, &site, &stack, &awaited});
  }

  std::string SpanColumns(const std::vector<TimelineSpan>& spans) {
    Column start, duration, kind, thread, label, number, stack;
    for (const TimelineSpan& span : spans) {
      start.AddDelta(Ticks(span.time.start));
      duration.Add(Ticks(span.time));
      kind.Add(static_cast<int64_t>(span.kind));
      thread.Add(span.thread);
      label.Add(span.kind <= TimelineSpan::Kind::kStep ? row_of_phase_[span.label] : span.label);
      number.AddDelta(span.number);
      stack.Add(stacks_.Add(span.stack));
    }
    return JoinColumns({&start, &duration, &kind, &thread, &label, &number, &stack});
  }

  // Each time is stored as its distance from the one that predicts it best.
  std::string OpColumns() {
    Column start, duration, stream, kind, bytes, call, submitted, wait, blocker, shift, growth,
        number;
    for (const OpIndex index : ops_.rows) {
      const Op& op = trace_.ops[index];
      const OpExplanation& why = report_.ops[index];
      const Nanos issued = op.call == kNone ? op.time.start : trace_.calls[op.call].time.start;
      const int64_t blocking = ops_.PositionOf(why.blocker);
      start.AddDelta(Ticks(op.time.start));
      duration.Add(Ticks(op.time));
      stream.Add(op.stream);
      kind.Add(KindOf(op));
      bytes.Add(static_cast<int64_t>(op.bytes));
      call.AddDelta(calls_.PositionOf(op.call));
      submitted.Add(Ticks({issued, why.submitted}));
      wait.Add(WaitOf(why) * 4 + (why.inferred ? 2 : 0) + (why.on_critical_path ? 1 : 0));
      blocker.Add(blocking < 0 ? 0 : ops_.PositionOf(index) - blocking);
      shift.AddDelta(Ticks({op.time.start, why.fixed.start}));
      growth.Add((why.fixed.duration() - op.time.duration()) / quantum_);
      number.AddDelta(index);
    }
    return JoinColumns({&start, &duration, &stream, &kind, &bytes, &call, &submitted, &wait,
                        &blocker, &shift, &growth, &number});
  }

  int64_t KindOf(const Op& op) {
    const auto [entry, is_new] = kind_numbers_.try_emplace(
        {op.kind, op.direction, HostMemoryOf(op), op.name}, kinds_.size());
    if (is_new) {
      const std::string_view role = op.CrossesLink()             ? DirectionName(op.direction)
                                    : op.kind == OpKind::kKernel ? "kernel"
                                                                 : "other";
      kinds_.push_back(
          {{"name", Shown(OpName(trace_, op))}, {"role", role}, {"pageable", op.IsPageable()}});
    }
    return entry->second;
  }

  int64_t WaitOf(const OpExplanation& why) {
    if (std::ranges::count(waits_, why.waited_for) == 0) waits_.push_back(why.waited_for);
    return std::ranges::find(waits_, why.waited_for) - waits_.begin();
  }

  Json SitesJson(SourceLines& sources) const {
    Json sites = Json::array();
    for (const CallSite& site : sites_.sites()) {
      sites.push_back({{"call", Shown(site.call)},
                       {"place", Shown(PlaceName(site))},
                       {"quote", Shown(sources.Quote(site.location))}});
    }
    return sites;
  }

  Json PhasesJson() const {
    return ListJson(phases_, [](const PhaseDiagnosis* listed) {
      const PhaseDiagnosis& phase = *listed;
      return Json{{"name", Shown(phase.name)},
                  {"limit", Shown(LimitPhrase(phase.verdict))},
                  {"steps", phase.steps ? phase.steps->count : 0},
                  {"medianStep", phase.steps ? phase.steps->median : 0},
                  {"worstStep", phase.steps ? phase.steps->worst_number : 0},
                  {"worstCause", phase.steps ? Shown(WorstCausePhrase(*phase.steps)) : ""}};
    });
  }

  Json StoriesJson() const {
    const auto party_json = [&](const Party& party) {
      return Json{{"role", party.role},
                  {"op", ops_.PositionOf(party.op)},
                  {"call", calls_.PositionOf(party.call)},
                  {"start", party.time.start - origin_},
                  {"end", party.time.end - origin_}};
    };
    return ListJson(stories_, [&](const Story& story) {
      return Json{{"rule", story.rule},
                  {"example", Printable(story.example.text)},
                  {"parties", ListJson(story.parties, party_json)},
                  {"calls", ListJson(story.places, [&](const Place& place) {
                     return calls_.PositionOf(place.call);
                   })}};
    });
  }

  std::string Caveat() const {
    std::string text;
    if (trace_.segment.with_margins != kAllTime) {
      const Interval window = report_.program.scope.window;
      text = absl::StrFormat(
          "Only one segment is drawn, from %s to %s. The timeline's phases, step numbers, examples "
          "and tables are of that time alone: choose another with --from and --to. ",
          FormatMoment(window.start), FormatMoment(window.end));
    }
    if (quantum_ > 1) text += "Times are rounded to " + FormatDuration(quantum_) + ". ";
    const std::vector<bool>& in_scope = report_.program.scope.has_op;
    if (op_count() < static_cast<size_t>(std::count(in_scope.begin(), in_scope.end(), true))) {
      text += "Only the first " + FormatCount(op_count(), "operation") +
              " are drawn: choose others with --from and --to.";
    }
    return text;
  }

  const Report& report_;
  const Trace& trace_;
  std::vector<const PhaseDiagnosis*> phases_;
  std::vector<Index> row_of_phase_;
  std::span<const Story> stories_;
  size_t most_ops_;
  Selection ops_;
  Selection calls_;
  SiteCatalog sites_;
  PackedStacks stacks_;
  Nanos origin_;
  Nanos quantum_;
  absl::flat_hash_map<std::tuple<OpKind, Direction, MemoryKind, StringId>, size_t> kind_numbers_;
  Json kinds_ = Json::array();
  std::vector<std::string_view> waits_;
};

}  // namespace

std::string PackTimeline(const Report& report, std::span<const Story> stories, SourceLines& sources,
                         size_t most_bytes) {
  const Report* close_up = report.segmentation ? report.segmentation->close_up : nullptr;
  const std::vector<Story> retold =
      close_up != nullptr ? AsToldBy(*close_up, stories) : std::vector<Story>();
  if (close_up != nullptr) stories = retold;
  size_t most_ops = kMostTimelineOps;
  for (Nanos quantum = 1;; quantum = 100) {
    TimelinePacker packer(close_up != nullptr ? *close_up : report, report.diagnosis.phases,
                          stories, most_ops, quantum);
    std::string packed = packer.Pack(sources);
    if (packed.size() <= most_bytes || packer.op_count() == 0) return packed;
    if (quantum > 1) most_ops = packer.op_count() * most_bytes / packed.size() * 9 / 10;
  }
}

}  // namespace traceanalyze
