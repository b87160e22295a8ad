#include "program/ranks/matching.h"

#include <absl/container/btree_map.h>

#include <algorithm>
#include <map>
#include <span>
#include <tuple>
#include <utility>

namespace traceanalyze {
namespace {

// Gathers the series of one channel, one after another, into collectives.
class ChannelMatcher {
 public:
  ChannelMatcher(const Exchanges& exchanges, std::span<const Index> series, Matching& matching)
      : exchanges_(exchanges), series_(series), matching_(matching) {
    const Channel& channel = exchanges.series[series.front()].channel;
    needs_all_ = channel.needs_all;
    for (const Index index : series) {
      const Series& one = exchanges.series[index];
      by_number_ = by_number_ && one.IsNumbered();
      group_size_ = std::max(group_size_, static_cast<uint32_t>(one.group_size));
      clock_error_ = std::max(clock_error_, exchanges.members[one.member].clock_error);
      takes_turns_ = takes_turns_ || exchanges.members[one.member].shares_gpu;
    }
    for (const Index index : series) Gather(index);
    if (channel.sender >= 0 && series.size() == 2) PairBufferedSends();
    if (needs_all_ && series.size() > 1) DropChanceMeetings();
    Publish();
  }

 private:
  struct Gathering {
    Interval shortest;  // Of its kernels. That tells best when the others must end.
    uint32_t size = 0;
    Index last_member = kNone;
  };

  // Two processes with one rank of a job of known size are of two runs. Series come by rank.
  bool HasRoomFor(const Gathering& gathering, Index member) const {
    const Member& last = exchanges_.members[gathering.last_member];
    const Member& next = exchanges_.members[member];
    const bool is_twin =
        next.job_size > 0 && last.rank == next.rank && last.process != next.process;
    return gathering.last_member != member && !is_twin &&
           (group_size_ == 0 || gathering.size < group_size_);
  }

  // On a shared GPU a kernel ends only when its process next has a turn, however late that is.
  bool CanMeet(const Gathering& gathering, Interval time) const {
    return EndTogether(gathering.shortest, time, clock_error_) ||
           (takes_turns_ && gathering.shortest.OverlapWith(time) > 0);
  }

  Index FindByNumber(const Arrival& arrival, Index member) const {
    for (auto [at, end] = by_key_.equal_range(arrival.sequence); at != end; ++at) {
      const Gathering& gathering = gatherings_[at->second];
      if (HasRoomFor(gathering, member) && (!needs_all_ || CanMeet(gathering, arrival.time))) {
        return at->second;
      }
    }
    return kNone;
  }

  // The gathering that ends nearest to the first of `ahead`, unless the second is nearer to it.
  Index FindByEnd(std::span<const Arrival> ahead, Index member) const {
    const Interval time = ahead.front().time;
    Index found = kNone;
    Nanos nearest = 0;
    const auto consider = [&](const auto& entry) {
      const Gathering& gathering = gatherings_[entry.second];
      const Nanos distance = std::abs(entry.first - time.end);
      if ((found != kNone && distance >= nearest) || !HasRoomFor(gathering, member)) return;
      if (ahead.size() > 1 && std::abs(entry.first - ahead[1].time.end) < distance &&
          CanMeet(gathering, ahead[1].time)) {
        return;
      }
      if (!CanMeet(gathering, time)) return;
      found = entry.second;
      nearest = distance;
    };
    const auto later = by_key_.lower_bound(time.end);
    if (later != by_key_.end()) consider(*later);
    if (later != by_key_.begin()) consider(*std::prev(later));
    return found;
  }

  void Gather(Index index) {
    const Series& series = exchanges_.series[index];
    std::vector<std::pair<int64_t, Index>> fresh;
    matching_.meeting_of[index].reserve(series.arrivals.size());
    for (std::span ahead(series.arrivals); !ahead.empty(); ahead = ahead.subspan(1)) {
      const Arrival& arrival = ahead.front();
      Index found =
          by_number_ ? FindByNumber(arrival, series.member) : FindByEnd(ahead, series.member);
      if (found == kNone) {
        found = gatherings_.size();
        gatherings_.push_back({arrival.time});
        fresh.emplace_back(by_number_ ? arrival.sequence : arrival.time.end, found);
      }
      Gathering& gathering = gatherings_[found];
      if (arrival.time.duration() < gathering.shortest.duration())
        gathering.shortest = arrival.time;
      ++gathering.size;
      gathering.last_member = series.member;
      matching_.meeting_of[index].push_back(found);
    }
    by_key_.insert(fresh.begin(), fresh.end());
  }

  // A send that fits in the library's buffer ends before its receive begins. Messages keep their
  // order, so each receive that is left takes the latest such send since the pair before.
  void PairBufferedSends() {
    const auto ends_sooner = [&](Index a, Index b) {
      return exchanges_.series[a].span().end < exchanges_.series[b].span().end;
    };
    const auto [sender, receiver] = std::minmax({series_[0], series_[1]}, ends_sooner);
    const std::vector<Arrival>& sends = exchanges_.series[sender].arrivals;
    const std::vector<Arrival>& receives = exchanges_.series[receiver].arrivals;
    const std::vector<Index>& sent_in = matching_.meeting_of[sender];
    size_t next = 0;  // The first send that has not ended.
    for (size_t at = 0; at < receives.size(); ++at) {
      while (next < sends.size() && sends[next].time.end <= receives[at].time.end) ++next;
      Index& received_in = matching_.meeting_of[receiver][at];
      if (next == 0 || gatherings_[received_in].size > 1 || gatherings_[sent_in[next - 1]].size > 1)
        continue;
      gatherings_[std::exchange(received_in, sent_in[next - 1])].size = 0;
      ++gatherings_[received_in].size;
    }
  }

  // A member of the communicator meets the others nearly every time while they are captured.
  void DropChanceMeetings() {
    std::vector<Nanos> starts;
    std::vector<Nanos> ends;
    for (const Index index : series_) {
      starts.push_back(exchanges_.series[index].span().start);
      ends.push_back(exchanges_.series[index].span().end);
    }
    std::ranges::sort(starts);
    std::ranges::sort(ends);
    const Interval shared = {starts[1], ends[ends.size() - 2] + 1};
    for (const Index index : series_) {
      const std::vector<Arrival>& arrivals = exchanges_.series[index].arrivals;
      std::vector<Index>& found = matching_.meeting_of[index];
      const auto met =
          std::ranges::count_if(found, [&](Index at) { return gatherings_[at].size > 1; });
      const auto could_have = std::ranges::count_if(
          arrivals, [&](const Arrival& arrival) { return shared.Contains(arrival.time.end); });
      if (2 * met >= could_have) continue;
      for (Index& gathering : found) --gatherings_[std::exchange(gathering, kNone)].size;
    }
  }

  void Publish() {
    std::vector<Index> meeting_of(gatherings_.size(), kNone);
    for (const Index index : series_) {
      const std::vector<Arrival>& arrivals = exchanges_.series[index].arrivals;
      for (size_t at = 0; at < arrivals.size(); ++at) {
        Index& found = matching_.meeting_of[index][at];
        const uint32_t size = found == kNone ? 0 : gatherings_[found].size;
        if (size < 2) {
          found = kNone;
          continue;
        }
        const Nanos start = arrivals[at].time.start;
        if (meeting_of[found] == kNone) {
          meeting_of[found] = matching_.meetings.size();
          matching_.meetings.push_back({start, start, size, size < group_size_});
        }
        Meeting& meeting = matching_.meetings[found = meeting_of[found]];
        meeting.first_start = std::min(meeting.first_start, start);
        meeting.last_start = std::max(meeting.last_start, start);
      }
    }
  }

  const Exchanges& exchanges_;
  std::span<const Index> series_;
  Matching& matching_;  // Until Publish, its meeting_of holds gatherings.
  bool needs_all_ = false;
  bool by_number_ = true;
  bool takes_turns_ = false;
  uint32_t group_size_ = 0;
  Nanos clock_error_ = 0;
  std::vector<Gathering> gatherings_;
  absl::btree_multimap<int64_t, Index> by_key_;  // By number, or else by the first kernel's end.
};

}  // namespace

Matching Match(const Exchanges& exchanges) {
  std::map<std::tuple<Index, int, Channel>, std::vector<Index>> channels;
  for (Index index = 0; index < exchanges.series.size(); ++index) {
    const Series& series = exchanges.series[index];
    const Member& member = exchanges.members[series.member];
    channels[{member.era, member.job_size, series.channel}].push_back(index);
  }
  Matching matching = {.meeting_of = std::vector<std::vector<Index>>(exchanges.series.size())};
  for (auto& [key, series] : channels) {
    std::ranges::stable_sort(series, {}, [&](Index index) {
      return exchanges.members[exchanges.series[index].member].rank;
    });
    const ChannelMatcher matcher(exchanges, series, matching);
  }
  return matching;
}

}  // namespace traceanalyze
