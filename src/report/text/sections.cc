#include "report/text/sections.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cstdint>

#include "base/shell.h"
#include "base/text.h"
#include "report/text/occupancy.h"

namespace traceanalyze {

void WriteRemarks(const std::vector<Remark>& remarks, Page& page) {
  constexpr size_t kLabelColumns = 15;
  for (const Remark& remark : remarks)
    page.Paragraph({remark.label, Ink::kFaint}, {remark.text}, kLabelColumns);
}

void WriteTwoWayAnswer(const TwoWayUse& use, Page& page) {
  std::string answer = TwoWaySentence(use);
  if (answer.empty()) return;
  answer[0] = absl::ascii_toupper(answer[0]);
  page.Gap();
  page.Paragraph({}, {std::string(kTwoWayQuestion) + " " + answer}, 0);
}

void WritePhases(const Report& report, const std::vector<Index>& shown, bool verbose, Page& page) {
  if (report.diagnosis.phases.size() == 1)
    return WriteTwoWayAnswer(report.diagnosis.phases[0].two_way, page);
  page.Tabulate(PhaseTable(report, shown));
  const std::vector<Remark> answers = TwoWayRemarks(report, shown, verbose);
  if (answers.empty()) return;
  page.Gap();
  page.Line({{std::string(kTwoWayQuestion)}});
  for (const Remark& answer : answers) {
    page.Paragraph({"  "}, {answer.label + ": " + answer.text}, 2);
  }
}

void WriteFocus(const Report& report, bool verbose, Page& page) {
  constexpr size_t kFewDevices = 4;
  page.Gap();
  page.Paragraph({}, {FocusTitle(report), Ink::kBold}, 0);
  WriteOccupancy(report, verbose ? SIZE_MAX : kFewDevices, page);
  page.Gap();
  WriteRemarks(verbose ? FocusRemarks(report) : WithoutDetails(FocusRemarks(report)), page);
}

void WriteHost(const std::vector<HostSection>& sections, Page& page) {
  constexpr size_t kShareColumns = 8;
  if (sections.empty()) return;
  page.Gap();
  page.Line({{std::string(kHostTitle), Ink::kBold}});
  for (const HostSection& section : sections) {
    page.Paragraph({"  "}, {section.heading}, 2);
    for (const Remark& row : section.rows) {
      page.Paragraph({PadLeft(row.label, kShareColumns) + "  "}, {row.text}, kShareColumns + 2);
    }
  }
}

std::string CommandLine(const Report& report, const std::string& command,
                        const std::vector<std::string>& options) {
  std::string line = "traceanalyze " + command + " TRACE";
  if (const std::optional<std::string>& range = report.program.scope.range)
    line += " --range " + ShellWord(*range);
  for (const std::string& option : options) line += " " + ShellWord(option);
  return line;
}

}  // namespace traceanalyze
