#include "analysis/repetition.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/statistics.h"

namespace traceanalyze {
namespace {

constexpr size_t kFewestIterations = 3;
constexpr size_t kMostMarkers = 32;

// A loop as one symbol would divide it, if that symbol occurred once in each iteration.
struct Division {
  std::vector<uint32_t> marks;
  size_t period = 0;
  size_t covered = 0;  // By iterations of about that length.
};

bool IsAbout(size_t length, size_t period) {
  return std::max(length, period) - std::min(length, period) <= period / 10;
}

// Symbols of one loop level occur equally often, so two of each frequency are enough to try. The
// frequencies that most symbols share go first.
std::vector<uint32_t> ChooseMarkers(std::span<const uint32_t> symbols) {
  std::vector<size_t> counts(std::ranges::max(symbols) + 1);
  for (const uint32_t symbol : symbols) ++counts[symbol];
  std::map<size_t, std::vector<uint32_t>> by_count;
  for (uint32_t symbol = 0; symbol < counts.size(); ++symbol) {
    if (counts[symbol] >= kFewestIterations) by_count[counts[symbol]].push_back(symbol);
  }
  std::vector<const std::vector<uint32_t>*> groups;
  groups.reserve(by_count.size());
  for (const auto& [count, group] : by_count) groups.push_back(&group);
  std::ranges::stable_sort(groups, std::greater(), [](const auto* group) { return group->size(); });

  std::vector<uint32_t> markers;
  for (const auto* group : groups) {
    if (markers.size() >= kMostMarkers) break;
    markers.push_back(group->front());
    if (group->size() > 1) markers.push_back(group->back());
  }
  return markers;
}

void Measure(std::span<const uint32_t> symbols, Division& division) {
  const std::vector<uint32_t>& marks = division.marks;
  std::vector<uint32_t> lengths(marks.size() - 1);
  for (size_t turn = 0; turn < lengths.size(); ++turn)
    lengths[turn] = marks[turn + 1] - marks[turn];
  const size_t period = division.period = Quantile(lengths, 0.5);

  // Equal lengths can be chance. An iteration must also read like the next.
  for (size_t turn = 0; turn + 1 < marks.size(); ++turn) {
    const size_t length = marks[turn + 1] - marks[turn];
    if (!IsAbout(length, period)) continue;
    const size_t compared = std::min({length, symbols.size() - marks[turn + 1], size_t{16}});
    size_t alike = 0;
    for (size_t offset = 0; offset < compared; ++offset) {
      alike += symbols[marks[turn] + offset] == symbols[marks[turn + 1] + offset] ? 1 : 0;
    }
    if (2 * alike > compared) division.covered += length;
  }
  if (division.covered >= (kFewestIterations - 1) * period * 9 / 10) {
    division.covered += period;  // The last iteration has no mark after it.
  } else {
    division.covered = 0;
  }
}

// Whether the iterations of the usual length take most of the loop's time. Those of an inner loop
// may not, however many they are.
bool FillsItsTime(const Division& division, absl::FunctionRef<Nanos(size_t)> time_of) {
  const std::vector<uint32_t>& marks = division.marks;
  Nanos usual = 0;
  for (size_t turn = 0; turn + 1 < marks.size(); ++turn) {
    if (!IsAbout(marks[turn + 1] - marks[turn], division.period)) continue;
    usual += time_of(marks[turn + 1]) - time_of(marks[turn]);
  }
  return usual >= (time_of(marks.back()) - time_of(marks.front())) / 3 * 2;
}

// The marker may be anywhere in the body, but the loop stops where its body ends.
std::vector<size_t> Align(std::span<const uint32_t> symbols, Division division) {
  std::vector<uint32_t>& marks = division.marks;
  const size_t period = division.period;
  while (!IsAbout(marks.back() - marks[marks.size() - 2], period)) marks.pop_back();

  const size_t last_length = marks.back() - marks[marks.size() - 2];
  size_t tail = 1;
  while (tail < last_length && marks.back() + tail < symbols.size() &&
         symbols[marks.back() + tail] == symbols[marks.back() + tail - last_length]) {
    ++tail;
  }

  std::vector<size_t> bounds = {marks.front() + tail - std::min(marks.front() + tail, period)};
  for (size_t turn = 0; turn < marks.size(); ++turn) {
    const size_t next_mark = turn + 1 < marks.size() ? marks[turn + 1] : symbols.size();
    bounds.push_back(std::min(marks[turn] + tail, next_mark));
  }
  return bounds;
}

}  // namespace

std::vector<size_t> FindIterations(std::span<const uint32_t> symbols,
                                   absl::FunctionRef<Nanos(size_t)> time_of) {
  if (symbols.size() < kFewestIterations) return {};
  const std::vector<uint32_t> markers = ChooseMarkers(symbols);
  std::vector<Division> divisions(markers.size());
  std::vector<Division*> division_of(std::ranges::max(symbols) + 1);
  for (size_t marker = 0; marker < markers.size(); ++marker) {
    division_of[markers[marker]] = &divisions[marker];
  }
  for (uint32_t position = 0; position < symbols.size(); ++position) {
    if (Division* division = division_of[symbols[position]]) division->marks.push_back(position);
  }

  size_t most_covered = 0;
  for (Division& division : divisions) {
    Measure(symbols, division);
    most_covered = std::max(most_covered, division.covered);
  }
  if (2 * most_covered < symbols.size()) return {};

  // Epochs cover as much as their steps do, and the steps are wanted. Layers cover less.
  Division* best = nullptr;
  std::pair<bool, size_t> best_rank;
  for (Division& division : divisions) {
    if (division.covered < most_covered - most_covered / 50) continue;
    const std::pair rank = {!FillsItsTime(division, time_of), division.period};
    if (best != nullptr && rank >= best_rank) continue;
    best = &division;
    best_rank = rank;
  }
  return Align(symbols, std::move(*best));
}

}  // namespace traceanalyze
