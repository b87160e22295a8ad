#include "report/narrative/fixes.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <string>
#include <vector>

#include "report/narrative/phrases.h"

namespace traceanalyze {
namespace {

struct SharedFix {
  const Fix* fix = nullptr;
  std::vector<std::string> marks;  // Of the places that it is for: "[2]".
};

std::vector<std::string> PatchOf(const Fix& fix) {
  std::vector<std::string> patch;
  for (const auto& [sign, code] : {std::pair{"- ", &fix.before}, {"+ ", &fix.after}}) {
    for (const auto line : absl::StrSplit(*code, '\n', absl::SkipEmpty()))
      patch.push_back(absl::StrCat(sign, line));
  }
  return patch;
}

std::string ChangeSentences(const Fix& fix) {
  const auto with_condition = [&](std::string_view lead) {
    return fix.condition.empty() ? "" : std::string(lead) + fix.condition + ".";
  };
  switch (fix.change) {
    case Change::kLocal:
      return "local, so the edit keeps the results." + with_condition(" It assumes that ");
    case Change::kUnchecked:
      return "unchecked, so check it yourself." +
             with_condition(" The fix is safe and pays only if ") +
             (fix.deep_would_check ? " Recording with --deep checks that." : "");
    case Change::kRestructure:
      return (fix.removes_work
                  ? "restructure."
                  : "restructure, so the saving is the most that a rewrite could give.") +
             with_condition(" The program must change so that ");
  }
  return "";
}

}  // namespace

void TellFixes(const Finding& finding, Story& story) {
  const auto mark_of = [](size_t place) { return absl::StrCat("[", place + 1, "]"); };
  std::vector<SharedFix> fixes;
  for (size_t place = 0; place < story.places.size(); ++place) {
    const Fix& fix = finding.sites[place].fix;
    auto shared = std::ranges::find_if(fixes, [&](const SharedFix& other) {
      return other.fix->text == fix.text && other.fix->change == fix.change;
    });
    if (shared == fixes.end()) shared = fixes.insert(shared, {&fix});
    shared->marks.push_back(mark_of(place));
  }
  const bool differ = fixes.size() > 1;
  for (size_t place = 0; differ && place < story.places.size(); ++place) {
    std::string& where = story.places[place].where;
    where.insert(0, mark_of(place) + (where.empty() ? "" : " "));
  }
  for (const SharedFix& shared : fixes) {
    const std::string whose = differ ? " for " + ListPhrase(shared.marks) : "";
    // The note is about the rule's own fix.
    const bool has_note = &shared == fixes.data() && !shared.fix->removes_work;
    const std::string note = has_note ? finding.fix_note : "";
    story.remarks.push_back({"Fix" + whose, shared.fix->text + note, PatchOf(*shared.fix)});
    story.remarks.push_back({"Change" + whose, ChangeSentences(*shared.fix)});
  }
}

}  // namespace traceanalyze
