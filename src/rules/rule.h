#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/replay/edit.h"
#include "rules/diagnosis.h"
#include "rules/evidence.h"

namespace traceanalyze {

// One instance of a rule's fault.
struct Occurrence {
  CallIndex call = kNone;    // The call to change, which gives the site.
  OpIndex op = kNone;        // The operation of that call that it concerns, if any.
  NodeIndex waiter = kNone;  // GPU work that was held up; kNone if it was the host, in `call`.
  OpIndex blocker = kNone;   // What was waited for, if it was an operation.
  Nanos blocked = 0;
  Edition found_since = kFirstEdition;
};

// A copy and the wait that follows it are one occurrence, which is reported as the copy.
inline CallIndex CallToShow(const Evidence& evidence, const Occurrence& at) {
  return at.op == kNone ? at.call : evidence.trace.ops[at.op].call;
}

using Occurrences = std::span<const Occurrence>;

// A cause of lost time. A rule only finds its fault and says what the fixed program does instead;
// whether that matters is for the replay to say. Each has a page in docs/rules.
struct Rule {
  std::string_view name;
  std::string_view fix;                     // For any program, so it names no framework.
  std::string_view condition;               // What the saving assumes that no trace can show.
  Remedy remedy = Remedy::kSameEverywhere;  // By which an adapter gives its library's own fix.
  Change change = Change::kUnchecked;       // Where neither evidence nor an idiom says.

  // In the order of their calls.
  std::vector<Occurrence> (*find)(const Evidence&);
  // Fixes these occurrences, and keeps every wait that another rule owns.
  void (*apply_fix)(const Evidence&, Occurrences, Edit&);
  // Gives the finding its title and the text of its example, which is `worst`. The finding already
  // has its counts, and this rule's fix and change. A fix that replaces those stands for all sites.
  void (*describe)(const Evidence&, Occurrences, const Occurrence& worst, Finding&);
  // What the trace shows of each occurrence's change, or nothing if it can show none. A site must
  // be restructured if any of its occurrences must, and is otherwise local if any is.
  std::vector<Change> (*check_changes)(const Evidence&, Occurrences) = nullptr;
  bool checks_with_deep = false;  // That needs what --deep records.

  // What the fix may cost once, before it saves anything. Null for next to nothing.
  Nanos (*cost_once)(const Evidence&, Occurrences) = nullptr;

  bool belongs_in_set_up = false;  // Its fix moves the work there, so that there it is no fault.
};

// Every rule. Where two could claim the same time, the earlier does.
std::span<const Rule* const> AllRules();

// A rule and some of its occurrences.
struct Fault {
  const Rule* rule;
  Occurrences occurrences;
};

}  // namespace traceanalyze
