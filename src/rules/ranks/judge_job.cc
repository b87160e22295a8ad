#include "rules/ranks/judge_job.h"

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

#include "base/intervals.h"
#include "base/statistics.h"
#include "rules/ranks/coverage.h"

namespace traceanalyze {
namespace {

bool IsSameUse(const TimeUse& a, const TimeUse& b) {
  const auto identity = [](const TimeUse& use) {
    const SourceLocation& at = use.where.location;
    return std::tie(use.kind, use.activity, use.state, use.direction, use.is_pageable,
                    use.where.call, use.where.range, at.function, at.line);
  };
  return identity(a) == identity(b);
}

// Nothing unless one use explains a good part of the delay. Several may share it, as the copies and
// the writing of a checkpoint do.
std::optional<TimeUse> FindExcess(const Account& late, const Account& typical, double delay) {
  std::optional<TimeUse> largest;
  for (TimeUse use : late) {
    for (const TimeUse& other : typical) use.share -= IsSameUse(use, other) ? other.share : 0;
    if (use.share > (largest ? largest->share : delay / 5)) largest = std::move(use);
  }
  return largest;
}

class JobJudge {
 public:
  JobJudge(const Exchanges& exchanges, const Matching& matching, JobDiagnosis& job)
      : exchanges_(exchanges), matching_(matching), job_(job), series_of_(job.members.size()) {
    for (Index series = 0; series < exchanges.series.size(); ++series) {
      series_of_[exchanges.series[series].member].push_back(series);
    }
  }

  // A member with under half the usual time, as one that died early, would leave little to judge.
  void ChooseTime(const JobOutline& outline) {
    std::vector<std::pair<Index, Interval>> spans;
    std::vector<Nanos> lengths;
    for (Index member = 0; member < job_.members.size(); ++member) {
      if (std::ranges::binary_search(job_.strangers, member)) continue;
      spans.emplace_back(member, MatchedSpanOf(member));
      lengths.push_back(spans.back().second.duration());
    }
    const Nanos usual = Quantile(lengths, 0.5);
    for (const auto& [member, span] : spans) {
      if (2 * span.duration() < usual) continue;
      span_ = judged_.empty()
                  ? span
                  : Interval{std::max(span_.start, span.start), std::min(span_.end, span.end)};
      judged_.push_back(member);
    }
    time_ = Intersect(IntervalSet::Of(outline.work), IntervalSet::Of({span_}));
    job_.duration = time_.duration();
    Nanos start = outline.work.empty() ? 0 : outline.work.front().start;
    for (const Nanos end : outline.step_ends) {
      const Interval step = {std::exchange(start, end), end};
      if (step.OverlapWith(span_) > step.duration() / 2) steps_.push_back(step);
    }
    job_.steps = steps_.size();
  }

  void SplitTimes() {
    for (Index member = 0; member < job_.members.size(); ++member) {
      const auto total = [&](auto part) { return TimeOf(member, part).duration(); };
      job_.times.push_back({total(Waiting), total(Stalled), total(Communicating), total(Unseen)});
    }
    for (const Index member : judged_) {
      job_.unseen_share =
          std::max(job_.unseen_share, Share(job_.times[member].unmatched, job_.duration));
    }
  }

  // Every member takes as long as the slowest, so the one that stands waiting least has most to do.
  // That holds however many communicators the delay passes through.
  void FindStragglers(std::span<const Account> accounts, double least_share) {
    std::vector<std::pair<Nanos, Index>> stalls;
    for (const Index member : judged_) stalls.emplace_back(job_.times[member].stalled, member);
    // Not the median, since a slow host may have half of the ranks.
    const auto [usual, typical] = Quantile(stalls, 0.75);
    const IntervalSet typical_stalls = TimeOf(typical, Stalled);
    for (const Index member : judged_) {
      // Members that are late by turns also wait by turns.
      const Nanos delay = usual - job_.times[member].stalled;
      const double share = Share(delay, job_.duration);
      if (delay <= 0 || share < least_share || 2 * delay < usual) continue;
      // What is not matched may be a wait too.
      if (job_.times[member].unmatched - job_.times[typical].unmatched > delay / 2) continue;
      std::optional<TimeUse> cause = FindExcess(accounts[member], accounts[typical], share);
      // Lateness with no cause of its own may be the order in which a shared GPU gives turns.
      if (!cause && job_.members[member].shares_gpu) continue;
      job_.stragglers.push_back(
          {member, delay, CountLateSteps(member, typical_stalls, delay), std::move(cause)});
    }
    std::ranges::stable_sort(job_.stragglers, std::greater(), &Straggler::delay);
  }

 private:
  // Each is a part of a kernel's time. `meeting` is null if it met no other.
  static Interval Waiting(const Arrival& arrival, const Meeting* meeting) {
    if (meeting == nullptr || meeting->last_start > arrival.time.end) return {};
    return {arrival.time.start, meeting->last_start};
  }
  static Interval Stalled(const Arrival& arrival, const Meeting* meeting) {
    const Interval waiting = Waiting(arrival, meeting);
    return {std::min(waiting.end, waiting.start + arrival.overlapped), waiting.end};
  }
  static Interval AfterWaiting(const Arrival& arrival, const Meeting* meeting) {
    return {arrival.time.start + Waiting(arrival, meeting).duration(), arrival.time.end};
  }
  static Interval Communicating(const Arrival& arrival, const Meeting* meeting) {
    return meeting != nullptr && !meeting->lacks_members ? AfterWaiting(arrival, meeting)
                                                         : Interval{};
  }
  static Interval Unseen(const Arrival& arrival, const Meeting* meeting) {
    return meeting == nullptr || meeting->lacks_members ? AfterWaiting(arrival, meeting)
                                                        : Interval{};
  }

  void ForEachArrival(Index member, auto visit) const {
    for (const Index series : series_of_[member]) {
      if (exchanges_.series[series].group_size == 1) continue;
      const std::vector<Arrival>& arrivals = exchanges_.series[series].arrivals;
      for (size_t at = 0; at < arrivals.size(); ++at) {
        const Index meeting = matching_.meeting_of[series][at];
        visit(arrivals[at], meeting == kNone ? nullptr : &matching_.meetings[meeting]);
      }
    }
  }

  // A union, since the kernels of several communicators may run at once.
  IntervalSet TimeOf(Index member, Interval (*part)(const Arrival&, const Meeting*)) const {
    std::vector<Interval> parts;
    ForEachArrival(member, [&](const Arrival& arrival, const Meeting* meeting) {
      if (const Interval time = part(arrival, meeting); time.duration() > 0) parts.push_back(time);
    });
    return Intersect(IntervalSet::Of(std::move(parts)), time_);
  }

  Interval MatchedSpanOf(Index member) const {
    std::optional<Interval> span;
    ForEachArrival(member, [&](const Arrival& arrival, const Meeting* meeting) {
      if (meeting == nullptr) return;
      if (!span) span = Interval{meeting->first_start, arrival.time.end};
      span = Interval{std::min(span->start, meeting->first_start),
                      std::max(span->end, arrival.time.end)};
    });
    return span.value_or(Interval{});
  }

  // Those in which it is late by at least half of its mean, so that jitter counts for nothing.
  uint64_t CountLateSteps(Index member, const IntervalSet& typical, Nanos delay) const {
    const IntervalSet own = TimeOf(member, Stalled);
    return std::ranges::count_if(steps_, [&](Interval step) {
      return typical.DurationWithin(step) - own.DurationWithin(step) >
             delay / std::ssize(steps_) / 2;
    });
  }

  const Exchanges& exchanges_;
  const Matching& matching_;
  JobDiagnosis& job_;
  std::vector<std::vector<Index>> series_of_;
  std::vector<Index> judged_;  // The members that are captured for all of span_.
  Interval span_;
  IntervalSet time_;
  std::vector<Interval> steps_;
};

}  // namespace

JobDiagnosis JudgeJob(const Exchanges& exchanges, const Matching& matching,
                      const JobOutline& outline, std::span<const Account> accounts,
                      double least_share) {
  JobDiagnosis job = {.members = exchanges.members, .collectives = matching.meetings.size()};
  for (const Member& member : job.members) {
    job.clock_shift = std::max(job.clock_shift, std::abs(member.clock_shift));
    job.clock_error = std::max(job.clock_error, member.clock_error);
  }
  job.is_inferred = std::ranges::any_of(
      exchanges.series, [](const Series& series) { return series.channel.communicator.empty(); });
  ListUnmatched(exchanges, matching, job);
  JobJudge judge(exchanges, matching, job);
  judge.ChooseTime(outline);
  judge.SplitTimes();
  judge.FindStragglers(accounts, least_share);
  if (job.collectives == 0) job.unseen_share = 1;
  job.is_partial =
      job.missing_count > 0 || !job.strangers.empty() || job.unseen_share >= least_share;
  return job;
}

}  // namespace traceanalyze
