// How the small parts of two diagnoses add up. Each function adds its second argument to its first.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "hazards/hazard.h"
#include "rules/diagnosis.h"

namespace traceanalyze {

// Adds each item to the one of the same key, or else appends it.
template <typename Item, typename KeyOf, typename AddOne>
void AddByKey(std::vector<Item>& sums, const std::vector<Item>& more, KeyOf key_of, AddOne add) {
  std::map<std::decay_t<std::invoke_result_t<KeyOf, const Item&>>, size_t> positions;
  for (size_t at = 0; at < sums.size(); ++at) positions.emplace(std::invoke(key_of, sums[at]), at);
  for (const Item& item : more) {
    const auto [entry, is_new] = positions.emplace(std::invoke(key_of, item), sums.size());
    is_new ? sums.push_back(item) : static_cast<void>(add(sums[entry->second], item));
  }
}

// For items that differ only in one amount.
template <typename Item, typename KeyOf, typename Amount>
void AddAmounts(std::vector<Item>& sums, const std::vector<Item>& more, KeyOf key_of,
                Amount Item::*amount) {
  AddByKey(sums, more, key_of, [&](Item& sum, const Item& item) { sum.*amount += item.*amount; });
}

// For what cannot be added up: that of the segment in which it weighs most.
template <typename Value>
struct Foremost {
  std::optional<Value> value;
  Nanos weight = 0;

  void Offer(const Value& offered, Nanos its_weight) {
    if (value && its_weight <= weight) return;
    value = offered;
    weight = its_weight;
  }
};

// Equal for one place in the program, whichever segment met it.
std::string IdentityOf(const CallSite& site);

void Add(std::optional<Nanos>& sum, std::optional<Nanos> more);
void Add(Prediction& sum, const Prediction& more);  // It is withheld if either is.
void Add(std::vector<TimePart>& sum, const std::vector<TimePart>& more);
void Add(HostProfile& sum, const HostProfile& more);
void Add(std::vector<Hazard>& sum, const std::vector<Hazard>& more);
void Add(std::vector<Excused>& sum, const std::vector<Excused>& more);
void Add(std::vector<LongCall>& sum, const std::vector<LongCall>& more);

// Ranks a sum's times, for that much `time` of a `run`.
HostProfile Ranked(HostProfile sum, Nanos time, Nanos run);

// A segment names only its costliest call, and the site that its GPU waits for longest. So these
// two name the one with the most time over the segments that it leads.

class PathSum {
 public:
  void Add(const PathBreakdown& path);
  PathBreakdown Total() const;

 private:
  PathBreakdown total_;
  std::vector<TimePart> calls_;
};

class IdleSum {
 public:
  void Add(const IdleTime& idle);
  IdleTime Total() const;

 private:
  IdleTime total_;
  std::vector<IdleTime> sites_;
};

}  // namespace traceanalyze
