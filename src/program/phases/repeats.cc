#include "program/phases/repeats.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "base/statistics.h"

namespace traceanalyze {
namespace {

// Enough for several levels of several loops, while a search stays linear.
constexpr size_t kMostMarkers = 48;
constexpr size_t kMostOfOneFrequency = 6;

// Steps differ a little with their data, and with what other threads issue meanwhile.
bool IsAbout(Index length, Index period) {
  return std::max(length, period) - std::min(length, period) <= period / 10;
}

// Finds the span around each of a rising series of positions.
class SpanCursor {
 public:
  explicit SpanCursor(const IssueSpans& spans) : at_(spans.begin()), end_(spans.end()) {}

  IssueSpan Around(Index position) {
    if (at_->last <= position)
      at_ = std::ranges::upper_bound(at_, end_, position, {}, &IssueSpan::last);
    return *at_;
  }

 private:
  IssueSpans::const_iterator at_;
  IssueSpans::const_iterator end_;
};

// The median distance between marks of one span, or zero.
Index UsualDistance(std::span<const Index> marks, const IssueSpans& spans) {
  std::vector<Index> distances;
  distances.reserve(marks.size());
  SpanCursor cursor(spans);
  for (size_t next = 1; next < marks.size(); ++next) {
    if (marks[next] < cursor.Around(marks[next - 1]).last) {
      distances.push_back(marks[next] - marks[next - 1]);
    }
  }
  return distances.empty() ? 0 : Quantile(distances, 0.5);
}

// Symbols of one loop level occur equally often, so a few of each frequency are enough to try. The
// frequencies that most symbols share go first.
std::vector<uint32_t> ChooseMarkers(const std::vector<Index>& counts) {
  std::map<Index, std::vector<uint32_t>> by_count;
  for (uint32_t symbol = 0; symbol < counts.size(); ++symbol) {
    if (counts[symbol] >= kFewestRepeats) by_count[counts[symbol]].push_back(symbol);
  }
  std::vector<const std::vector<uint32_t>*> groups;
  groups.reserve(by_count.size());
  for (const auto& [count, group] : by_count) groups.push_back(&group);
  std::ranges::stable_sort(groups, std::greater(), [](const auto* group) { return group->size(); });

  groups.resize(std::min(groups.size(), kMostMarkers / 2));

  std::vector<uint32_t> markers;
  for (const auto* group : groups) {
    const size_t taken =
        std::min({group->size(), kMostMarkers / groups.size(), kMostOfOneFrequency});
    for (size_t nth = 0; nth < taken; ++nth) {
      markers.push_back((*group)[nth * (group->size() - 1) / std::max<size_t>(taken - 1, 1)]);
    }
  }
  return markers;
}

// Equal lengths can be chance, so an iteration must also begin as the next one does.
bool ReadsLikeTheNext(const Symbols& symbols, IssueSpan iteration, Index limit) {
  constexpr Index kMostCompared = 16;
  const Index compared = std::min({iteration.size(), limit - iteration.last, kMostCompared});
  Index alike = 0;
  for (Index offset = 0; offset < compared; ++offset) {
    alike += symbols[iteration.first + offset] == symbols[iteration.last + offset] ? 1 : 0;
  }
  return 2 * alike > compared;
}

// For each mark, whether a usual iteration begins at it. The last of a run has nothing to read
// like.
std::vector<bool> FindUsualIterations(const Repeat& repeat, const Symbols& symbols,
                                      const IssueSpans& spans) {
  std::vector<bool> usual(repeat.marks.size());
  SpanCursor cursor(spans);
  for (size_t mark = 0; mark + 1 < repeat.marks.size(); ++mark) {
    const IssueSpan iteration = {repeat.marks[mark], repeat.marks[mark + 1]};
    const Index limit = cursor.Around(iteration.first).last;
    if (iteration.last >= limit || !repeat.IsUsual(iteration.size())) continue;
    usual[mark] = (mark > 0 && usual[mark - 1] && iteration.size() == repeat.period) ||
                  ReadsLikeTheNext(symbols, iteration, limit);
  }
  return usual;
}

// Keeps the marks of usual iterations, and those between them that are too few to be another loop.
// Returns whether any run is long enough to be one itself.
bool KeepRuns(const std::vector<bool>& usual, Repeat& repeat) {
  const std::vector<Index> all = std::exchange(repeat.marks, {});
  size_t most_iterations = 0;
  size_t kept_until = 0;
  for (size_t first = 0; first < all.size(); ++first) {
    if (!usual[first]) continue;
    size_t last = first;
    while (usual[last]) ++last;
    const bool bridges = kept_until > 0 && first - kept_until < kFewestRepeats;
    repeat.marks.insert(repeat.marks.end(), all.begin() + (bridges ? kept_until : first),
                        all.begin() + last + 1);
    repeat.covered += all[last] - all[first] + repeat.period;
    if (last - first + 1 > most_iterations) {
      most_iterations = last - first + 1;
      repeat.longest_run = {all[first], all[last]};
      repeat.sample = {all[(first + last) / 2], all[(first + last) / 2 + 1]};
    }
    first = last;
    kept_until = last + 1;
  }
  return most_iterations >= kFewestRepeats;
}

// How much of a step lies from its mark on: as much as repeats after the last mark of a run.
std::optional<Index> FindTail(std::span<const Index> marks, Index period, const Symbols& symbols,
                              const IssueSpans& spans, Index margin) {
  std::vector<Index> tails;
  SpanCursor cursor(spans);
  for (size_t at = 1; at < marks.size() && marks[at] + period < margin; ++at) {
    const IssueSpan span = cursor.Around(marks[at]);
    const Index length = marks[at] - marks[at - 1];
    const bool goes_on = at + 1 < marks.size() && marks[at + 1] < span.last &&
                         IsAbout(marks[at + 1] - marks[at], period);
    if (goes_on || marks[at - 1] < span.first || !IsAbout(length, period)) continue;
    Index tail = 1;
    while (tail < std::min(length, period) && marks[at] + tail < span.last &&
           symbols[marks[at] + tail] == symbols[marks[at - 1] + tail]) {
      ++tail;
    }
    tails.push_back(tail);
  }
  return tails.empty() ? std::nullopt : std::optional(Quantile(tails, 0.5));
}

// The same by the loop's start: all but what repeats before the first mark.
Index FindTailByStart(std::span<const Index> marks, Index period, const Symbols& symbols) {
  Index head = 0;
  while (head + 1 < period && head < marks[0] &&
         symbols[marks[0] - head - 1] == symbols[marks[1] - head - 1])
    ++head;
  return period - head;
}

}  // namespace

bool Repeat::IsUsual(Index length) const { return IsAbout(length, period); }

std::vector<Repeat> FindRepeats(const Symbols& symbols, const IssueSpans& spans) {
  std::vector<Index> counts;
  for (const IssueSpan span : spans) {
    for (Index at = span.first; at < span.last; ++at) {
      if (symbols[at] >= counts.size()) counts.resize(symbols[at] + 1);
      ++counts[symbols[at]];
    }
  }
  const std::vector<uint32_t> markers = ChooseMarkers(counts);
  std::vector<Repeat> repeats(markers.size());
  std::vector<Repeat*> repeat_of(counts.size());
  for (size_t marker = 0; marker < markers.size(); ++marker) {
    repeat_of[markers[marker]] = &repeats[marker];
    repeats[marker].marks.reserve(counts[markers[marker]]);
  }
  for (const IssueSpan span : spans) {
    for (Index at = span.first; at < span.last; ++at) {
      if (Repeat* repeat = repeat_of[symbols[at]]) repeat->marks.push_back(at);
    }
  }
  for (Repeat& repeat : repeats) {
    repeat.period = UsualDistance(repeat.marks, spans);
    if (!KeepRuns(FindUsualIterations(repeat, symbols, spans), repeat)) repeat.marks.clear();
  }
  std::erase_if(repeats, [](const Repeat& repeat) { return repeat.marks.empty(); });
  return repeats;
}

std::vector<FoundLoop::Step> StepsAround(std::span<const Index> marks, const Symbols& symbols,
                                         const IssueSpans& spans, Marks kind, Index margin) {
  const Index period = UsualDistance(marks, spans);
  const bool goes_on = kind == Marks::kRepeated && period > 0 && marks.back() + period >= margin;
  const Index tail = FindTail(marks, period, symbols, spans, margin)
                         .value_or(goes_on ? FindTailByStart(marks, period, symbols) : 1);
  std::vector<FoundLoop::Step> steps;
  steps.reserve(marks.size());
  SpanCursor cursor(spans);
  for (size_t at = 0; at < marks.size(); ++at) {
    const IssueSpan span = cursor.Around(marks[at]);
    const Index end = marks[at] + tail;
    IssueSpan step = {
        std::max(span.first, steps.empty() ? 0 : steps.back().issues.last),
        std::min({end, span.last, at + 1 < marks.size() ? marks[at + 1] : span.last})};
    // Where no two marks share a span, each span is one step.
    const Index distance = at > 0 ? marks[at] - marks[at - 1] : kNone;
    const bool follows_closely =
        kind == Marks::kDeclared ? distance / 2 < period : IsAbout(distance, period);
    if (period == 0) {
      step = span;
    } else if (!follows_closely && end - step.first > period) {
      step.first = end - period;
    }
    steps.push_back({step});
  }
  return steps;
}

}  // namespace traceanalyze
