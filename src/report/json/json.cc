#include "report/json/json.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <string>

#include "base/installation.h"
#include "report/json/parts.h"
#include "report/keys.h"
#include "report/narrative/segments.h"

namespace traceanalyze {
namespace {

Json SourceJson(const Source& source) {
  Json lacks = Json::array();
  for (const FactKind& fact : kFactKinds) {
    if (!(source.facts.*fact.known)) lacks.push_back(fact.key);
  }
  return {{"name", source.name},
          {"format", source.format},
          {"producer", source.producer},
          {"lacks", lacks}};
}

Json ProcessJson(const Process& process) {
  return {{"host", process.host},
          {"rank", OrNull(process.rank)},
          {"program", process.program},
          {"pid", process.pid},
          {"host_sampled", process.is_recorded && process.sampling.period > 0},
          {"downloads_watched", process.watching.works},
          {"cuda_settings", process.cuda_settings}};
}

Json LossesJson(const Losses& losses) {
  Json json = Json::object();
  for (const LossKind& kind : kLossKinds) json[std::string(kind.key)] = losses[kind.loss];
  return json;
}

Json TallyJson(const Tally& tally) {
  return {{"key", tally.key}, {"meaning", tally.meaning}, {"count", tally.count}};
}

Json WhatIfJson(const WhatIf& what_if) {
  return {{"assumption", what_if.assumption}, {"duration_ns", PredictionJson(what_if.duration)}};
}

Json UntracedJson(const std::optional<UntracedTime>& untraced) {
  if (!untraced) return nullptr;
  const std::optional<Slowdown>& step = untraced->step;
  return {{"duration_ns", untraced->run.untraced},
          {"slowdown", FractionJson(untraced->run.share)},
          {"median_step_ns", step ? Json(step->untraced) : Json()}};
}

// The library takes long to set up for each value that it writes, so the plain ones bypass it.
bool NeedsNoEscape(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) {
    return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
  });
}

void AppendString(std::string_view text, std::string& out) {
  if (NeedsNoEscape(text)) {
    out.append(1, '"').append(text).append(1, '"');
  } else {
    out += CompactJson(text);
  }
}

void AppendOnOneLine(const Json& json, std::string& out) {
  if (json.is_string()) {
    AppendString(json.get_ref<const std::string&>(), out);
  } else if (json.is_number_unsigned()) {
    absl::StrAppend(&out, json.get<uint64_t>());
  } else if (json.is_number_integer()) {
    absl::StrAppend(&out, json.get<int64_t>());
  } else if (json.is_null()) {
    out += "null";
  } else {
    out += CompactJson(json);
  }
}

void AppendIndented(const Json& json, size_t indent, std::string& out) {
  const bool is_numbers = json.is_array() && std::all_of(json.begin(), json.end(), [](auto& item) {
                            return item.is_number();
                          });
  if (!json.is_structured() || json.empty() || is_numbers) return AppendOnOneLine(json, out);
  const size_t inner = indent + 2;
  out += json.is_array() ? '[' : '{';
  for (auto item = json.begin(); item != json.end(); ++item) {
    out.append(item == json.begin() ? "\n" : ",\n").append(inner, ' ');
    if (json.is_object()) {
      AppendString(item.key(), out);
      out += ": ";
    }
    AppendIndented(*item, inner, out);
  }
  out.append(1, '\n').append(indent, ' ').append(1, json.is_array() ? ']' : '}');
}

}  // namespace

Json ReportJson(const Report& report) {
  const Trace& trace = report.trace;
  const Diagnosis& diagnosis = report.diagnosis;
  Json window = IntervalJson(report.program.scope.window);
  window["range"] = OrNull(report.program.scope.range);
  Json json = {
      {"schema_version", kSchemaVersion},
      {"tool_version", Version()},
      {"rules_edition", kRulesEdition},
      {"sources", ListJson(trace.sources, SourceJson)},
      {"processes", ListJson(trace.processes, ProcessJson)},
      {"window", window},
      {"complete", !trace.losses.Any()},
      {"losses", LossesJson(trace.losses)},
      {"notes", report.notes},
      {"verdict", VerdictJson(report)},
      {"hazards", HazardsJson(report)},
      {"findings", FindingsJson(diagnosis, diagnosis.findings)},
      {"setup_findings", FindingsJson(diagnosis, diagnosis.setup_findings)},
      {"long_calls", LongCallsJson(diagnosis)},
      {"allowed", AllowedJson(diagnosis)},
      {"job", JobJson(diagnosis.ranks.job)},
      {"what_ifs", ListJson(diagnosis.what_ifs, WhatIfJson)},
      {"phases", WithPhaseWork(report, PhasesJson(report))},
      {"cycles", CyclesJson(report)},
      {"steps", StepsJson(report)},
      {"critical_path", PathJson(diagnosis.critical_path)},
      {"idle", IdleJson(report)},
      {"replay",
       {{"duration_ns", diagnosis.replay.duration},
        {"error", FractionJson(diagnosis.replay.error)}}},
      {"untraced", UntracedJson(diagnosis.untraced)},
      {"anomalies", ListJson(diagnosis.anomalies, TallyJson)},
      {"inferences", ListJson(diagnosis.inferences, TallyJson)},
      {"totals", TotalsJson(report.diagnosis.occupancy)},
      {"devices", DevicesJson(report)},
  };
  AddMembers(json, HostJson(diagnosis.host));
  json["collectives"] = CollectivesJson(report);
  if (report.segmentation) {
    json["segments"] = {{"count", report.segmentation->count},
                        {"limits", SegmentSentences(report)}};
  }
  return json;
}

void WriteJson(const Report& report, std::ostream& out) { PrintJson(ReportJson(report), out); }

void PrintJson(const Json& json, std::ostream& out) {
  std::string text;
  AppendIndented(json, 0, text);
  out << text << '\n';
}

std::string CompactJson(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::string JsonString(std::string_view text) {
  std::string quoted;
  AppendString(text, quoted);
  return quoted;
}

}  // namespace traceanalyze
