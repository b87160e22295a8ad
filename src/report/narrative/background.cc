#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "base/units.h"
#include "report/keys.h"
#include "report/narrative/host.h"
#include "report/narrative/job.h"
#include "report/narrative/narrative.h"
#include "report/narrative/phrases.h"
#include "report/narrative/segments.h"

namespace traceanalyze {
namespace {

std::string LongCallPhrase(const Report& report, const LongCall& call) {
  const std::vector<PhaseDiagnosis>& phases = report.diagnosis.phases;
  return absl::StrFormat("%s took %s from %s%s.", SitePhrase(call.where, ""),
                         FormatDuration(call.time.duration()), FormatMoment(call.time.start),
                         phases.size() > 1 ? ", in " + QuotedName(phases[call.phase]) : "");
}

std::string ReplayPhrase(const Diagnosis& diagnosis) {
  const double error = std::abs(diagnosis.replay.error) * 100;
  return absl::StrFormat(
      "savings come from a simulation of this run. With no fix applied, it is %s%.1f%% "
      "off the recorded time. Confidence is %s.",
      error < 0.1 ? "under " : "", std::max(error, 0.1), KeyOf(diagnosis.confidence));
}

std::string TalliesPhrase(const std::vector<Tally>& tallies) {
  std::vector<std::string> phrases;
  phrases.reserve(tallies.size());
  for (const Tally& tally : tallies) {
    phrases.push_back(absl::StrFormat("%s (%s)", tally.meaning, FormatNumber(tally.count)));
  }
  return phrases.empty() ? "" : absl::StrJoin(phrases, "; ") + ".";
}

std::string SourcePhrase(const Report& report) {
  const Trace& trace = report.trace;
  if (trace.sources.empty()) return "";
  const Source& first = trace.sources.front();
  std::string text = first.name;
  if (trace.sources.size() > 1) text += " and " + FormatNumber(trace.sources.size() - 1) + " more";
  if (!first.producer.empty()) text += ", from " + first.producer;
  std::vector<std::string> lacking;
  for (const FactKind& fact : kFactKinds) {
    const auto lacks = [&](const Source& source) { return !(source.facts.*fact.known); };
    if (std::ranges::any_of(trace.sources, lacks)) lacking.emplace_back(fact.noun);
  }
  if (!lacking.empty()) text += ". It does not show " + ListPhrase(lacking, "or");
  return text + ".";
}

}  // namespace

std::vector<Remark> Background(const Report& report) {
  const Diagnosis& diagnosis = report.diagnosis;
  std::vector<Remark> remarks;
  if (diagnosis.ranks.job) remarks = JobBackground(*diagnosis.ranks.job);
  for (const LongCall& call : diagnosis.long_calls)
    AddRemark("Long call", LongCallPhrase(report, call), remarks);
  for (const Excused& excused : diagnosis.excused) {
    AddRemark("Allowed",
              absl::StrFormat("%s in %s, %s: %s", excused.rule, SitePhrase(excused.where, ""),
                              FormatCount(excused.count, "time"), excused.reason),
              remarks);
  }
  const auto add = [&](bool matters, const std::string& label, const std::string& text) {
    (matters ? AddRemark : AddDetail)(label, text, remarks);
  };
  const bool is_doubtful = diagnosis.confidence == Confidence::kLow;
  const bool promises = diagnosis.verdict.kind == VerdictKind::kSerialization;
  if (!report.IsEmpty()) {
    add(is_doubtful || (promises && diagnosis.confidence != Confidence::kHigh), "Replay",
        ReplayPhrase(diagnosis));
  }
  add(std::ranges::any_of(diagnosis.findings, &Finding::inferred), "Inferred",
      TalliesPhrase(diagnosis.inferences));
  add(is_doubtful, "Anomalies", TalliesPhrase(diagnosis.anomalies));
  AddRemark("Host", MissingSamplesSentence(report), remarks);
  // Our own recordings lack only what --deep adds, and a finding says when that would help.
  const auto is_full = [](const Source& source) {
    return source.format == "recording" && source.facts.stacks;
  };
  add(!std::ranges::all_of(report.trace.sources, is_full), "Source", SourcePhrase(report));
  AddRemark("Segments", absl::StrJoin(SegmentSentences(report), " "), remarks);
  for (const std::string& note : report.notes) AddRemark("Note", note, remarks);
  return remarks;
}

}  // namespace traceanalyze
