#include "report/html/html.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/embedded_file.h"
#include "base/installation.h"
#include "base/text.h"
#include "base/units.h"
#include "report/html/packed_timeline.h"
#include "report/narrative/host.h"
#include "report/narrative/narrative.h"
#include "report/narrative/source_lines.h"
#include "report/narrative/tables.h"

namespace traceanalyze {

std::vector<EmbeddedFile> HtmlSources();

namespace {

std::string HtmlText(std::string_view text) {
  return absl::StrReplaceAll(Printable(text),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::string RemarksHtml(const std::vector<Remark>& remarks) {
  std::string html;
  for (const Remark& remark : remarks) {
    std::string patch;
    for (const std::string& line : remark.patch) patch += HtmlText(line) + "\n";
    absl::StrAppendFormat(&html, "<dt>%s</dt><dd>%s%s</dd>\n", HtmlText(remark.label),
                          HtmlText(remark.text),
                          patch.empty() ? "" : R"(<code class="patch">)" + patch + "</code>");
  }
  return html;
}

std::string FoldedRemarksHtml(const std::vector<Remark>& remarks) {
  std::vector<Remark> details = remarks;
  std::erase_if(details, [](const Remark& remark) { return !remark.is_detail; });
  return "<dl>" + RemarksHtml(WithoutDetails(remarks)) + "</dl>" +
         (details.empty() ? ""
                          : "<details><summary>Details</summary><dl>" + RemarksHtml(details) +
                                "</dl></details>");
}

std::string PlacesHtml(const Story& story, SourceLines& sources) {
  std::string html;
  for (const Place& place : story.places) {
    absl::StrAppendFormat(&html, R"(<li><b title="%s">%s</b> %s)", HtmlText(place.location.file),
                          HtmlText(place.where), HtmlText(place.detail));
    const std::string quote = sources.Quote(place.location);
    if (!quote.empty()) html += "<code>" + HtmlText(quote) + "</code>";
    html += (place.via.empty() ? "" : "<div>" + HtmlText(place.via) + "</div>") + "</li>\n";
  }
  if (story.place_count > story.places.size()) {
    html +=
        "<li>and " + FormatCount(story.place_count - story.places.size(), "more site") + "</li>";
  }
  return html;
}

// Each is folded but for the first, unless that is only a note.
std::string StoriesHtml(const std::vector<Story>& stories, SourceLines& sources) {
  std::string html;
  for (size_t i = 0; i < stories.size(); ++i) {
    const Story& story = stories[i];
    absl::StrAppendFormat(&html,
                          R"(<details class="story %s"%s><summary><span class="rule">%s[%s]</span>)"
                          R"(<span class="title">%s</span><span class="impact">%s</span></summary>)"
                          R"(<ul>%s</ul><dl>%s</dl></details>)",
                          story.level, i == 0 && !story.is_minor ? " open" : "", story.level,
                          HtmlText(story.rule), HtmlText(story.title), HtmlText(story.impact),
                          PlacesHtml(story, sources), RemarksHtml(story.remarks));
  }
  return html;
}

std::string TableHtml(const Table& table) {
  if (table.rows.empty()) return "";
  const auto row_html = [&](const Table::Row& row, std::string_view tag) {
    std::string html = "<tr>";
    for (size_t i = 0; i < row.size(); ++i) {
      absl::StrAppendFormat(&html, "<%s%s>%s</%s>", tag,
                            table.alignment[i] == '>' ? R"( class="number")" : "", HtmlText(row[i]),
                            tag);
    }
    return html + "</tr>\n";
  };
  std::string html = "<table>" + row_html(table.heading, "th");
  for (const Table::Row& row : table.rows) html += row_html(row, "td");
  return html + "</table>\n";
}

std::string HostHtml(const Report& report) {
  constexpr size_t kMostHostTimes = 6;
  const std::vector<HostSection> sections =
      HostSections(report, PhasesToShow(report, SIZE_MAX), kMostHostTimes);
  std::string html = sections.empty() ? "" : "<h2>" + HtmlText(kHostTitle) + "</h2>";
  for (const HostSection& section : sections) {
    html += "<p>" + HtmlText(section.heading) + "</p><dl>" + RemarksHtml(section.rows) + "</dl>";
  }
  return html;
}

std::string PhasesHtml(const Report& report) {
  if (report.IsEmpty()) return "";
  const std::vector<Index> all = PhasesToShow(report, SIZE_MAX);
  const std::string answers = RemarksHtml(TwoWayRemarks(report, all, /*verbose=*/false));
  Table table = PhaseTable(report, all);
  table.alignment += '<';
  table.heading.emplace_back("worst step");
  for (const Index phase : all) {
    const std::optional<StepSummary>& steps = report.diagnosis.phases[phase].steps;
    table.rows[phase].push_back(!steps ? ""
                                       : absl::StrFormat("step %d, %s", steps->worst_number,
                                                         FormatDuration(steps->worst.duration())));
  }
  return TableHtml(table) +
         (answers.empty() ? ""
                          : "<p>" + HtmlText(kTwoWayQuestion) + "</p><dl>" + answers + "</dl>");
}

// Puts each value in place of its {{name}}. Values are not searched in turn.
void FillTemplate(std::string_view page, const std::map<std::string_view, std::string>& values,
                  std::ostream& out) {
  for (size_t open = 0; (open = page.find("{{")) != std::string_view::npos;) {
    const size_t close = page.find("}}", open);
    out << page.substr(0, open) << values.at(page.substr(open + 2, close - open - 2));
    page.remove_prefix(close + 2);
  }
  out << page;
}

}  // namespace

void WriteHtml(const Report& report, const std::vector<std::string>& source_roots,
               std::ostream& out) {
  const std::vector<Story> stories = Stories(report);
  SourceLines sources(source_roots);
  std::map<std::string_view, std::string> values = {
      {"version", std::string(Version())},
      {"headline", HtmlText(Headline(report))},
      {"verdict", HtmlText(VerdictSentence(report))},
      {"lead", HtmlText(LeadOfRun(report))},
      {"host", HostHtml(report)},
      {"alerts", RemarksHtml(Alerts(report))},
      {"stories", StoriesHtml(stories, sources)},
      {"phases", PhasesHtml(report)},
      {"focus", HtmlText(FocusTitle(report))},
      {"focus_remarks", FoldedRemarksHtml(FocusRemarks(report))},
      {"devices", TableHtml(DeviceTable(report.trace, report.diagnosis.focus.occupancy))},
      {"background", FoldedRemarksHtml(Background(report))},
      {"tables", ""},
  };
  values["timeline"] = PackTimeline(report, stories, sources);
  for (const DeviceOccupancy& device : report.diagnosis.occupancy.devices) {
    values["tables"] += TableHtml(StreamTable(report.trace, device)) + TableHtml(SizeTable(device));
  }

  std::string_view page;
  for (const EmbeddedFile& file : HtmlSources()) {
    if (file.name.ends_with(".html")) {
      page = file.contents;
    } else {
      values[file.name.ends_with(".css") ? "style" : "script"] += file.contents;
    }
  }
  FillTemplate(page, values, out);
}

}  // namespace traceanalyze
