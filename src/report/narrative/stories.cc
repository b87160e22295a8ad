#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/units.h"
#include "report/keys.h"
#include "report/narrative/fixes.h"
#include "report/narrative/narrative.h"
#include "report/narrative/phrases.h"

namespace traceanalyze {
namespace {

bool RemovesWork(const Finding& finding) {
  return !finding.sites.empty() && finding.sites.front().fix.removes_work;
}

std::string TimesPhrase(uint64_t count) { return count == 1 ? "once" : FormatCount(count, "time"); }

// Every call is inside the range that the report is about, so naming that tells nothing.
std::string PlaceWithin(const Report& report, CallSite site) {
  if (site.range == report.program.scope.range) site.range.clear();
  return PlaceName(site);
}

std::string AmountPhrase(const FindingSite& site) {
  if (site.bytes == 0 || site.count == 0) return TimesPhrase(site.count);
  if (site.count == 1) return FormatBytes(site.bytes);
  const bool are_equal = site.bytes == site.count * site.largest_bytes;
  return FormatNumber(site.count) + (are_equal ? " x " : " copies, the largest ") +
         FormatBytes(site.largest_bytes);
}

// Whether the fix is worth clearly more together with the others than alone.
bool IsMasked(const Finding& finding) {
  return finding.saving.estimate && !finding.needs.empty() &&
         finding.joint_saving.value_or(0) > finding.saving.estimate->expected;
}

Place PlaceOf(const Report& report, const Finding& finding, const FindingSite& site) {
  std::string detail = CallPhrase(site.where, site.what) + ", " + AmountPhrase(site);
  if (site.blocked > 0) {
    detail += finding.blocks_host ? ", blocked the host " : ", held up GPU work ";
    detail += FormatDuration(site.blocked);
  }
  const std::optional<Estimate>& saving = site.saving.estimate;
  if (finding.sites.size() > 1 && !finding.cuts_latency && saving && saving->expected > 0) {
    detail += (IsMasked(finding) ? "; fixing only this saves " : "; saves ") +
              FormatDuration(saving->expected);
  }
  return {PlaceWithin(report, site.where), detail, site.where.location, ViaPhrase(site.where),
          site.worst_call};
}

// Where a fix cuts a paced loop's latency most.
const FindingInPhase& LargestLatencySaving(const Finding& finding) {
  return *std::ranges::max_element(finding.phases, {}, &FindingInPhase::latency_saving);
}

std::string LatencyPhrase(const Report& report, const Finding& finding) {
  const FindingInPhase& share = LargestLatencySaving(finding);
  const std::optional<StepSummary>& steps = report.diagnosis.phases[share.phase].steps;
  const Nanos latency = steps ? steps->latency.value_or(0) : 0;
  return absl::StrFormat("a step's latency would go from %s to about %s. Its pace would stay.",
                         FormatDuration(latency),
                         FormatDuration(latency - share.latency_saving.value_or(0)));
}

std::string ImpactPhrase(const Report& report, const Finding& finding) {
  if (finding.cuts_latency) {
    return "cuts latency by " +
           FormatDuration(LargestLatencySaving(finding).latency_saving.value_or(0));
  }
  const Nanos run = report.program.CapturedTime();
  if (!finding.saving.estimate) {
    return FormatPercent(Share(finding.critical_path, run)) + " of the critical path";
  }
  const Nanos saving =
      IsMasked(finding) ? *finding.joint_saving : finding.saving.estimate->expected;
  if (saving <= 0) return finding.blocks_host ? "blocks the host, at no cost" : "costs nothing";
  std::string verb = IsMasked(finding) ? "saves" : "saves about";
  if (finding.change == Change::kRestructure && !RemovesWork(finding)) verb = "saves at most";
  if (IsMasked(finding)) verb = "after other fixes, " + verb;
  return absl::StrFormat("%s %s (%s)", verb, FormatDuration(saving),
                         FormatPercent(Share(saving, run)));
}

std::string SavingPhrase(const Finding& finding) {
  if (!finding.saving.estimate) return "withheld: " + finding.saving.reason + ".";
  const Estimate& saving = *finding.saving.estimate;
  std::string text = saving.expected > 0 ? EstimatePhrase(saving) : "nothing";
  if (IsMasked(finding)) {
    absl::StrAppendFormat(&text, " if nothing else changes, and %s once %s %s fixed",
                          FormatDuration(*finding.joint_saving), ListPhrase(finding.needs),
                          finding.needs.size() == 1 ? "is" : "are");
  }
  text += ".";
  if (RemovesWork(finding)) {
    text +=
        " That is the cost of this fault alone. The fix also removes work, so it may save more.";
  } else if (finding.joint_saving && 2 * *finding.joint_saving < saving.expected) {
    text += " The other fixes would save most of this same time, so do not add them up.";
  }
  if (finding.inferred) text += " It rests on facts inferred from timing.";
  return text;
}

std::string BlockedPhrase(const Finding& finding) {
  std::vector<std::string> parts;
  for (const TimePart& part : finding.blocked_parts) {
    if (part.duration <= 0) continue;
    parts.push_back(
        (part.duration == finding.blocked ? "" : "for " + FormatDuration(part.duration) + " ") +
        (part.key == "staging" ? "while the driver moves the data through a buffer of its own"
                               : "while earlier GPU work finishes"));
  }
  return parts.empty() ? "" : "the host is blocked " + ListPhrase(parts) + ".";
}

Party PartyOf(const Trace& trace, std::string role, OpIndex op) {
  return {.role = std::move(role), .op = op, .time = trace.ops[op].time};
}

// The operation that a held host issues next is no party: it may come much later.
std::vector<Party> PartiesOf(const Trace& trace, const Finding& finding) {
  const Example& example = finding.example;
  std::vector<Party> parties;
  if (finding.blocks_host) {
    parties.push_back({"Holds the host", kNone, example.call, trace.calls[example.call].time});
    const OpIndex blocker = example.blocking_op;
    if (blocker != kNone && trace.ops[blocker].time.end > parties.front().time.start &&
        trace.ops[blocker].call != example.call) {
      parties.push_back(PartyOf(trace, "It waits for", blocker));
    } else if (example.op != kNone) {
      parties.push_back(PartyOf(trace, "Its own work", example.op));
    }
    return parties;
  }
  if (example.blocking_op != kNone) {
    parties.push_back(PartyOf(trace, "Is in the way", example.blocking_op));
  } else if (example.call != kNone) {
    parties.push_back({"The call to change", kNone, example.call, trace.calls[example.call].time});
  }
  if (example.blocked_op != kNone)
    parties.push_back(PartyOf(trace, "Is held up", example.blocked_op));
  return parties;
}

Story StoryOf(const Report& report, const Finding& finding, size_t most_places) {
  Story story{
      .level = std::string(KeyOf(finding.severity)),
      .rule = finding.rule,
      .title = finding.title,
      .impact = ImpactPhrase(report, finding),
      .place_count = finding.sites.size(),
      .example = finding.example,
      .parties = report.segmentation ? std::vector<Party>() : PartiesOf(report.trace, finding),
      .is_minor = finding.severity == Severity::kNote && !finding.cuts_latency};
  for (const FindingSite& site : finding.sites) {
    if (story.places.size() == most_places) break;
    story.places.push_back(PlaceOf(report, finding, site));
  }
  if (report.diagnosis.phases.size() > 1 || report.diagnosis.steps() != nullptr) {
    // What a masked fix saves alone would seem to contradict the title.
    std::vector<FindingInPhase> shares = finding.phases;
    if (IsMasked(finding)) {
      for (FindingInPhase& share : shares) share.saving = share.step_saving = std::nullopt;
    }
    AddRemark("When", WhenPhrase(report, shares), story.remarks);
  }
  AddRemark("Why", BlockedPhrase(finding), story.remarks);
  AddRemark("Example", finding.example.text, story.remarks);
  TellFixes(finding, story);
  AddRemark("Saving", finding.cuts_latency ? LatencyPhrase(report, finding) : SavingPhrase(finding),
            story.remarks);
  return story;
}

std::string BufferPhrase(const HazardBuffer& buffer) {
  std::string text = absl::StrFormat("%s of %s memory at %#x", FormatBytes(buffer.bytes),
                                     buffer.on_host ? "host" : "device", buffer.address);
  if (buffer.allocated_at) {
    const std::string place = PlaceName(*buffer.allocated_at);
    text += ", from " + buffer.allocated_at->call + (place.empty() ? "" : " (" + place + ")");
  }
  return text + ".";
}

Story StoryOf(const Report& report, const Hazard& hazard) {
  Story story{.level = "hazard",
              .rule = hazard.rule,
              .title = hazard.title,
              .impact = std::string(NameOf(hazard.confidence)),
              .place_count = hazard.sites.size()};
  if (hazard.count > 1) story.impact += ", " + FormatCount(hazard.count, "time");
  for (const HazardSite& site : hazard.sites) {
    story.places.push_back({PlaceWithin(report, site.where), CallPhrase(site.where, site.what),
                            site.where.location, ViaPhrase(site.where), site.call});
  }
  if (!hazard.sites.empty()) {
    const HazardSite& first = hazard.sites.front();
    const HazardSite& second = hazard.sites.back();
    const Interval both = {std::min(first.time.start, second.time.start),
                           std::max(first.time.end, second.time.end)};
    story.example = {hazard.example, both, second.op, first.op};
    story.parties = {{"Does not wait", second.op, second.call, second.time},
                     {"May be unfinished", first.op, first.call, first.time}};
  }
  if (hazard.buffer) AddRemark("Buffer", BufferPhrase(*hazard.buffer), story.remarks);
  AddRemark("Example", hazard.example, story.remarks);
  AddRemark("Caveat", hazard.caveat, story.remarks);
  AddRemark("Fix", hazard.fix, story.remarks);
  return story;
}

}  // namespace

std::vector<Story> Stories(const Report& report, size_t most_places) {
  std::vector<Story> stories;
  stories.reserve(report.hazards.size() + report.diagnosis.findings.size());
  for (const Hazard& hazard : report.hazards) stories.push_back(StoryOf(report, hazard));
  for (const Severity severity : {Severity::kWarning, Severity::kNote}) {
    for (const Finding& finding : report.diagnosis.findings) {
      if (finding.severity == severity) stories.push_back(StoryOf(report, finding, most_places));
    }
  }
  for (const Finding& finding : report.diagnosis.setup_findings) {
    std::vector<std::string> names;
    names.reserve(finding.phases.size());
    for (const FindingInPhase& share : finding.phases)
      names.push_back(report.diagnosis.phases[share.phase].name);
    Story& story = stories.emplace_back(StoryOf(report, finding, most_places));
    story.title = "in " + ListPhrase(names) + ", " + story.title;
  }
  return stories;
}

}  // namespace traceanalyze
