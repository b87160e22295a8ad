#include "report/text/text.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/text.h"
#include "base/units.h"
#include "report/narrative/narrative.h"
#include "report/narrative/segments.h"
#include "report/narrative/source_lines.h"
#include "report/narrative/tables.h"
#include "report/text/page.h"
#include "report/text/sections.h"

namespace traceanalyze {
namespace {

// How many of each a report shows unless it is verbose.
constexpr size_t kFewPhases = 8;
constexpr size_t kFewPlaces = 3;
constexpr size_t kFewOfALevel = 4;
constexpr size_t kFewHostTimes = 3;
constexpr size_t kManyHostTimes = 12;

void WriteTitle(const Story& story, Page& page) {
  const bool is_note = story.level == "note";
  const Span label = {story.level + "[" + story.rule + "]  ", is_note ? Ink::kFaint
                                                              : story.level == "hazard"
                                                                  ? Ink::kRed
                                                                  : Ink::kYellow};
  const Ink ink = is_note ? Ink::kPlain : Ink::kBold;
  const size_t indent = Columns(label.text);
  const size_t room = Page::kColumns - indent;
  const std::vector<std::string> title =
      Wrap(Printable(story.title), room, room - Columns(story.impact) - 2);
  const std::string first = title.empty() ? "" : title.front();
  page.Line({label, {first + PadLeft(story.impact, room - Columns(first)), ink}});
  for (size_t i = 1; i < title.size(); ++i) page.Line({{std::string(indent, ' ') + title[i], ink}});
}

void WritePlaces(const Story& story, SourceLines& sources, Page& page) {
  const size_t shown = story.places.size();
  for (const Place& place : story.places) {
    page.Paragraph({place.where.empty() ? "  " : "  " + place.where + "  ", Ink::kCyan},
                   {place.detail}, place.where.empty() ? 2 : 4);
    if (const std::string quote = sources.Quote(place.location); !quote.empty()) {
      page.Line({{"    | " + quote, Ink::kFaint}});
    }
    if (!place.via.empty()) page.Paragraph({"    "}, {place.via}, 4);
  }
  if (story.place_count > shown) {
    page.Line({{"  and " + FormatCount(story.place_count - shown, "more site"), Ink::kFaint}});
  }
}

// One patch often mends several findings, and is then given only with the first.
class RemarkWriter {
 public:
  void Write(const Story& story, Page& page) {
    for (const Remark& remark : story.remarks) {
      const Span label = {"  " + remark.label + ": ", Ink::kBold};
      const std::string& first_rule =
          remark.patch.empty() ? story.rule
                               : rules_.try_emplace(remark.patch, story.rule).first->second;
      if (first_rule != story.rule) {
        page.Paragraph(label, {remark.text + " The patch is the one for " + first_rule + "."}, 4);
        continue;
      }
      page.Paragraph(label, {remark.text}, 4);
      for (const std::string& line : remark.patch)
        page.Line({{"    " + line, line.starts_with('+') ? Ink::kGreen : Ink::kRed}});
    }
  }

 private:
  std::map<std::vector<std::string>, std::string> rules_;  // By patch.
};

void WriteStories(const std::vector<Story>& stories, const TextStyle& style, Page& page) {
  const bool verbose = style.verbose;
  SourceLines sources(style.source_roots);
  RemarkWriter remarks;
  for (const std::string level : {"hazard", "warning", "note"}) {
    page.Gap();
    size_t count = 0;
    for (const Story& story : stories) {
      if (story.level != level) continue;
      // A warning is never left out, though it may be cut to its title.
      if (++count > kFewOfALevel && !verbose && level != "warning") continue;
      WriteTitle(story, page);
      if (!verbose && (story.is_minor || count > kFewOfALevel)) continue;
      WritePlaces(story, sources, page);
      remarks.Write(story, page);
      page.Gap();
    }
    if (count > kFewOfALevel && !verbose && level != "warning") {
      page.Line({{"and " + FormatCount(count - kFewOfALevel, "more " + level), Ink::kFaint}});
    }
  }
}

// The phase of the first warning's largest saving, or else the longest loop. A long recording is
// shown a slice at a time.
void WriteNextSteps(const Report& report, const std::vector<Story>& stories, Page& page) {
  page.Gap();
  if (!stories.empty() && !stories.front().is_minor) {
    page.Line({{"More: traceanalyze explain " + stories.front().rule}});
  }
  if (report.segmentation) {
    const Interval time = report.segmentation->time_of_close_up;
    return page.Paragraph({"Next: "}, {CommandLine(report, "show", SliceOptions(time))}, 2);
  }
  const Diagnosis& diagnosis = report.diagnosis;
  const auto warning =
      std::ranges::find(diagnosis.findings, Severity::kWarning, &Finding::severity);
  const Index phase =
      warning == diagnosis.findings.end()
          ? diagnosis.longest_loop
          : std::ranges::max_element(warning->phases, {}, &FindingInPhase::saving)->phase;
  if (phase == kNone || (diagnosis.phases.size() == 1 && !diagnosis.phases[phase].steps)) return;
  page.Paragraph({"Next: "},
                 {CommandLine(report, "show", {"--phase", diagnosis.phases[phase].name})}, 2);
}

}  // namespace

void WriteText(const Report& report, const TextStyle& style, std::ostream& out) {
  Page page(out, style.colour);
  page.Paragraph({}, {Headline(report)}, 0);
  page.Gap();
  page.Paragraph({}, {VerdictSentence(report), Ink::kBold}, 0);
  if (const std::string lead = LeadOfRun(report); !lead.empty()) page.Paragraph({}, {lead}, 0);
  for (const Remark& alert : Alerts(report)) {
    page.Paragraph({alert.label + ": ", Ink::kYellow}, {alert.text}, 2);
  }

  const std::vector<Index> phases = PhasesToShow(report, style.verbose ? SIZE_MAX : kFewPhases);
  if (!report.IsEmpty()) WritePhases(report, phases, style.verbose, page);
  const std::vector<Story> stories = Stories(report, style.verbose ? kMostPlaces : kFewPlaces);
  WriteStories(stories, style, page);
  WriteHost(HostSections(report, phases, style.verbose ? kManyHostTimes : kFewHostTimes), page);
  if (!report.IsEmpty()) WriteFocus(report, style.verbose, page);

  page.Gap();
  const std::vector<Remark> background =
      style.verbose ? Background(report) : WithoutDetails(Background(report));
  if (!report.IsEmpty() && !background.empty()) page.Line({{"In the whole trace", Ink::kBold}});
  WriteRemarks(background, page);
  if (style.verbose) {
    for (const DeviceOccupancy& device : report.diagnosis.occupancy.devices) {
      page.Tabulate(StreamTable(report.trace, device));
      page.Tabulate(SizeTable(device));
    }
  }
  WriteNextSteps(report, stories, page);
}

}  // namespace traceanalyze
