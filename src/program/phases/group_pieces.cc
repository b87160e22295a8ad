#include "program/phases/group_pieces.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <string>
#include <utility>

#include "base/statistics.h"
#include "program/phases/names.h"

namespace traceanalyze {
namespace {

// Each costs a summary, and nobody reads more. The briefest of any others become one.
constexpr size_t kMostPhases = 32;

// Pieces that are equal in this are one phase.
struct PhaseKey {
  PhaseKind kind = PhaseKind::kInterlude;
  std::string name;     // Empty for a loop that its function will name.
  Index label = kNone;  // Of a loop's steps.

  // NOLINTNEXTLINE(modernize-use-nullptr): Clang 14 misreads the zero that this compares with.
  auto operator<=>(const PhaseKey&) const = default;
};

PhaseKey UnnamedKey(PhaseKind kind) {
  if (kind == PhaseKind::kSetUp) return {kind, "set-up"};
  if (kind == PhaseKind::kTeardown) return {kind, "teardown"};
  return {PhaseKind::kInterlude, "other work"};
}

// A loop's first steps load code and fill caches. They are set-up while they take twice the usual
// time or issue other work. More than a few such steps are how the program runs.
std::vector<bool> FindWarmUpSteps(const Program& program, const std::vector<FoundLoop>& loops,
                                  const Pieces& pieces) {
  std::vector<std::vector<Index>> lengths(pieces.labels.size());
  for (const Piece& piece : pieces.all) {
    if (pieces.IsStep(piece)) lengths[piece.label].push_back(piece.issues.size());
  }
  struct Start {
    size_t left = 0;
    Index usual_length = 0;
  };
  std::vector<Start> starts(lengths.size());
  for (size_t label = 0; label < lengths.size(); ++label) {
    const size_t steps = lengths[label].size();
    // Who names a range has said what to judge, unless it only picks steps out.
    if (steps == 0 || !program.trace.segment.IsFirst() ||
        (program.scope.range && loops[pieces.labels[label].loop].found_by != StepSource::kRange))
      continue;
    starts[label] = {std::min(steps / 2, std::max<size_t>(3, steps / 20)),
                     Quantile(lengths[label], 0.5)};
  }

  const std::vector<Nanos> medians = pieces.MedianSteps();
  std::vector<bool> warms_up(pieces.all.size());
  for (size_t at = 0; at < pieces.all.size(); ++at) {
    const Piece& piece = pieces.all[at];
    Start& start = starts[piece.label];
    if (start.left == 0) continue;
    const auto [fewer, more] = std::minmax({piece.issues.size(), start.usual_length});
    // A marked step with fewer calls than the rest has only lost some.
    const bool may_differ = piece.range == kNone || piece.issues.size() > start.usual_length;
    warms_up[at] = (may_differ && more - fewer > start.usual_length / 4 + 1) ||
                   piece.time.duration() > 2 * medians[piece.label];
    start.left = warms_up[at] ? start.left - 1 : 0;
  }
  return warms_up;
}

class PieceClassifier {
 public:
  PieceClassifier(const Program& program, const IssuedWork& work,
                  const std::vector<FoundLoop>& loops, const Pieces& pieces)
      : program_(program),
        work_(work),
        loops_(loops),
        pieces_(pieces),
        warms_up_(FindWarmUpSteps(program, loops, pieces)),
        teardown_from_(pieces.all.size()) {
    const LargeVector<Piece>& all = pieces.all;
    const auto is_step = [&](const Piece& piece) { return pieces.IsStep(piece); };
    const auto prepares = [&](const Piece& piece) { return Prepares(pieces.LabelOf(piece).role); };
    const size_t first_step = std::ranges::find_if(all, is_step) - all.begin();
    first_step_ = first_step;
    if (first_step == all.size()) {
      const auto first = std::ranges::find_if(all, prepares);
      set_up_until_ = first == all.end() || program.scope.range ? 0 : first - all.begin();
    } else if (!program.scope.range) {
      set_up_until_ = first_step;
      teardown_from_ = all.rend() - std::find_if(all.rbegin(), all.rend(), is_step);
    } else if (warms_up_[first_step]) {
      set_up_until_ = first_step;
    }
    if (!program.trace.segment.IsFirst()) set_up_until_ = first_step_ = 0;
    if (!program.trace.segment.IsLast()) teardown_from_ = all.size();
  }

  bool IsSteadyStep(size_t at) const { return pieces_.IsStep(pieces_.all[at]) && !warms_up_[at]; }

  PhaseKey KeyOf(size_t at) const {
    const Piece& piece = pieces_.all[at];
    const PieceLabel& label = pieces_.LabelOf(piece);
    if (warms_up_[at]) return UnnamedKey(PhaseKind::kSetUp);
    if (label.loop != kNone) return {PhaseKind::kLoop, NameOfLoop(label), piece.label};
    if (label.is_backlog) return {PhaseKind::kSetUp, "backlog"};
    if (label.role) return KeyOfRole(*label.role, at < first_step_ && !program_.scope.range);

    const PhaseKind kind = at < set_up_until_                            ? PhaseKind::kSetUp
                           : at >= teardown_from_ && label.range.empty() ? PhaseKind::kTeardown
                                                                         : PhaseKind::kInterlude;
    std::string name = label.range;
    if (name.empty() && kind == PhaseKind::kInterlude) {
      name = TellingNameOf(CommonFunction(program_.trace, work_, piece.issues));
    }
    return name.empty() ? UnnamedKey(kind) : PhaseKey{kind, name};
  }

 private:
  static bool Prepares(std::optional<Role> role) {
    return role == Role::kWarmUp || role == Role::kLoading || role == Role::kCompilation;
  }

  static PhaseKey KeyOfRole(Role role, bool is_early) {
    switch (role) {
      case Role::kWarmUp:
        return {PhaseKind::kSetUp, "warm-up"};
      case Role::kLoading:
        return is_early ? UnnamedKey(PhaseKind::kSetUp) : PhaseKey{.name = "loading"};
      case Role::kCompilation:
        return is_early ? PhaseKey{PhaseKind::kSetUp, "compilation"}
                        : PhaseKey{.name = "late compilation"};
      case Role::kCheckpoint:
        return {.name = "checkpoint"};
      case Role::kPrefill:
        return {.name = "prefill"};
      default:
        return {.name = "evaluation"};
    }
  }

  std::string NameOfLoop(const PieceLabel& label) const {
    const FoundLoop& loop = loops_[label.loop];
    if (!label.range.empty()) return label.range;
    if (label.role == Role::kEvaluation) return "evaluation";
    if (loop.found_by == StepSource::kOptimizer) return "training";
    return loop.found_by == StepSource::kGeneration ? "generation"
                                                    : WithoutNumberedWords(loop.range_name);
  }

  const Program& program_;
  const IssuedWork& work_;
  const std::vector<FoundLoop>& loops_;
  const Pieces& pieces_;
  const std::vector<bool> warms_up_;
  size_t first_step_ = 0;
  size_t set_up_until_ = 0;
  size_t teardown_from_;
};

// Consecutive pieces of one phase.
struct Stay {
  PhaseKey key;
  size_t first = 0;
  size_t last = 0;
};

std::vector<Stay> ListStays(const PieceClassifier& classifier, const Pieces& pieces) {
  std::vector<Stay> stays;
  for (size_t at = 0; at < pieces.all.size(); ++at) {
    const bool goes_on =
        at > 0 && classifier.IsSteadyStep(at) && stays.back().key.label == pieces.all[at].label;
    if (!goes_on) stays.push_back({classifier.KeyOf(at), at});
    stays.back().last = at + 1;
  }
  // Something must be judged, so a run that only prepares is all work.
  const auto is_work = [](const Stay& stay) {
    return stay.key.kind == PhaseKind::kLoop || stay.key.kind == PhaseKind::kInterlude;
  };
  if (std::ranges::none_of(stays, is_work)) {
    for (Stay& stay : stays) stay.key.kind = PhaseKind::kInterlude;
  }
  return stays;
}

void FoldBriefestPhases(const Pieces& pieces, std::vector<Stay>& stays) {
  std::map<PhaseKey, Nanos> times;
  for (const Stay& stay : stays) {
    times[stay.key] += pieces.all[stay.last - 1].time.end - pieces.all[stay.first].time.start;
  }
  if (times.size() <= kMostPhases) return;
  std::vector<std::pair<PhaseKey, Nanos>> ranked(times.begin(), times.end());
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<PhaseKey, Nanos>::second);
  // The rest become one phase of each kind but a loop.
  for (size_t rank = kMostPhases - 3; rank < ranked.size(); ++rank) times.erase(ranked[rank].first);
  for (Stay& stay : stays) {
    if (!times.contains(stay.key)) stay.key = UnnamedKey(stay.key.kind);
  }
}

StepUnit UnitOf(const IssuedWork& work, const Piece& step) {
  Roles roles;
  for (Index at = step.issues.first; at < step.issues.last; ++at) roles |= work[at].roles;
  return roles.Has(Role::kOptimizer) ? StepUnit::kTrainingStep : StepUnit::kStep;
}

void AddToOutline(const IssuedWork& work, const Piece& piece, Index index, bool is_new_capture,
                  Outline& outline) {
  Phase& phase = outline.phases[index];
  if (outline.runs.empty() || outline.runs.back().phase != index || is_new_capture) {
    outline.runs.push_back({index, piece.time, piece.issued});
    ++phase.runs;
  }
  PhaseRun& run = outline.runs.back();
  if (run.first_op == kNone && !piece.issues.empty())
    run.first_op = work[piece.issues.first].first_op;
  if (piece.last_op != kNone && (piece.time.duration() > 0 || run.last_op == kNone))
    run.last_op = piece.last_op;
  run.time.end = piece.time.end;
  phase.time.Append(piece.time);
  if (phase.kind != PhaseKind::kLoop) return;
  const CallIndex first_call = piece.issues.empty() ? kNone : work[piece.issues.first].call;
  phase.steps.push_back({piece.time, piece.issued, first_call, piece.last_op});
}

// Where phases share a name, the first loop keeps it and the others are numbered.
void MakeNamesUnique(std::vector<Phase>& phases) {
  std::vector<Phase*> in_order(phases.size());
  std::ranges::transform(phases, in_order.begin(), [](Phase& phase) { return &phase; });
  std::stable_partition(in_order.begin(), in_order.end(),
                        [](const Phase* phase) { return phase->kind == PhaseKind::kLoop; });
  std::set<std::string> taken;
  for (Phase* phase : in_order) {
    const std::string stem = phase->name;
    for (int number = 2; !taken.insert(phase->name).second; ++number) {
      phase->name = stem + " " + std::to_string(number);
    }
  }
}

}  // namespace

void SettleNames(const std::optional<std::string>& range, std::vector<Phase>& phases) {
  // Work is not "other" where there is no other.
  const auto work = std::ranges::find_if(phases, &Phase::IsWork);
  if (std::ranges::count_if(phases, &Phase::IsWork) == 1) {
    if (work->name == UnnamedKey(PhaseKind::kInterlude).name)
      work->name = phases.size() > 1 ? "main work" : "whole run";
    if (range && phases.size() == 1 && work->found_by == StepSource::kRepetition)
      work->name = WithoutNumberedWords(*range);
  }
  MakeNamesUnique(phases);
}

Outline GroupIntoPhases(const Program& program, const IssuedWork& work,
                        const std::vector<FoundLoop>& loops, const Pieces& pieces) {
  std::vector<Stay> stays = ListStays(PieceClassifier(program, work, loops, pieces), pieces);
  FoldBriefestPhases(pieces, stays);

  Outline outline;
  std::map<PhaseKey, Index> index_of;
  for (const Stay& stay : stays) {
    const auto [entry, is_new] = index_of.try_emplace(stay.key, outline.phases.size());
    if (is_new) {
      Phase& phase = outline.phases.emplace_back(Phase{stay.key.name, stay.key.kind});
      phase.where = CommonFunction(
          program.trace, work,
          {pieces.all[stay.first].issues.first, pieces.all[stay.last - 1].issues.last});
      if (phase.kind == PhaseKind::kLoop) {
        const FoundLoop& loop = loops[pieces.labels[stay.key.label].loop];
        phase.found_by = loop.found_by;
        phase.step_range = loop.range_name;
        phase.unit = loop.found_by == StepSource::kGeneration
                         ? StepUnit::kToken
                         : UnitOf(work, pieces.all[stay.first]);
        const auto warms_up = [&](const Piece& piece) { return piece.label == stay.key.label; };
        phase.warm_up_steps =
            std::count_if(pieces.all.begin(), pieces.all.begin() + stay.first, warms_up);
        phase.steps.reserve(stay.last - stay.first);
        if (phase.name.empty()) phase.name = TellingNameOf(phase.where);
        if (phase.name.empty()) phase.name = "loop";
      }
    }
    for (size_t at = stay.first; at < stay.last; ++at) {
      const bool is_new_capture = at > 0 && pieces.all[at].capture != pieces.all[at - 1].capture;
      AddToOutline(work, pieces.all[at], entry->second, is_new_capture, outline);
    }
  }
  if (!program.trace.segment.IsPart()) SettleNames(program.scope.range, outline.phases);
  return outline;
}

}  // namespace traceanalyze
