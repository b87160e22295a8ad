#include "report/narrative/job.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>

#include "base/statistics.h"
#include "base/units.h"
#include "report/narrative/host.h"
#include "report/narrative/phrases.h"

namespace traceanalyze {
namespace {

constexpr size_t kFewStragglers = 3;
constexpr size_t kFewMembers = 4;

// The first few of `count` things.
template <typename Item>
std::string FewOf(const std::vector<Item>& items, uint64_t count, auto name) {
  std::vector<std::string> names;
  for (size_t at = 0; at < std::min(items.size(), kFewMembers); ++at)
    names.push_back(name(items[at]));
  if (count > names.size()) names.push_back(FormatNumber(count - names.size()) + " more");
  return ListPhrase(names);
}

std::string FewMembers(const JobDiagnosis& job, const std::vector<Index>& members) {
  return FewOf(members, members.size(), [&](Index member) { return MemberPhrase(job, member); });
}

std::string UsePhrase(const TimeUse& use) {
  switch (use.kind) {
    case TimeUse::Kind::kKernels:
      return "running kernels";
    case TimeUse::Kind::kHost:
      return HostTimePhrase(
          {.activity = use.activity, .state = use.state, .where = use.where.location});
    case TimeUse::Kind::kBeforeCall:
      return "in host code before " + SitePhrase(use.where, "");
    case TimeUse::Kind::kCopy:
      break;
  }
  const std::string what =
      (use.is_pageable ? "pageable " : "") + std::string(DirectionName(use.direction));
  return "on the " + SitePhrase(use.where, what) + (use.rule.empty() ? "" : " (" + use.rule + ")");
}

std::string StragglerSentence(const JobDiagnosis& job, const Straggler& straggler) {
  std::string text = absl::StrFormat(
      "%s holds up the %s%s, for %s of the time", MemberPhrase(job, straggler.member),
      job.is_partial ? "others that were matched" : "job",
      straggler.steps == 0
          ? ""
          : " in " + FormatNumber(straggler.steps) + " of " + FormatCount(job.steps, "step"),
      FormatPercent(Share(straggler.delay, job.duration)));
  text[0] = absl::ascii_toupper(text[0]);
  if (!straggler.cause) return text + ", and no one thing explains that.";
  const Nanos excess = std::llround(straggler.cause->share * static_cast<double>(job.duration));
  return absl::StrFormat("%s. It spends %s more than a typical rank %s.", text,
                         FormatDuration(excess), UsePhrase(*straggler.cause));
}

std::string AbsencePhrase(const JobDiagnosis& job, const Absence& absence) {
  std::vector<std::string> parts;
  const auto add = [&](uint64_t count, const std::string& verb, const std::string& rest) {
    if (count > 0) parts.push_back(verb + FormatCount(count, "collective") + rest);
  };
  add(absence.before, "starts ", " late");
  add(absence.between, "lacks ", "");
  add(absence.after, "stops ", " early");
  return MemberPhrase(job, absence.member) + " " + ListPhrase(parts);
}

std::string KernelsPhrase(const UnmatchedKernels& kernels) {
  return absl::StrFormat("%s%s (%s)", FormatCount(kernels.count, kernels.operation + " kernel"),
                         kernels.communicator.empty() ? "" : " of group " + kernels.communicator,
                         FormatDuration(kernels.duration));
}

std::string UnmatchedSentences(const JobDiagnosis& job) {
  std::vector<std::string> sentences;
  if (job.missing_count > 0) {
    const bool is_one = job.missing_count == 1;
    sentences.push_back(absl::StrFormat(
        "%s %s %s missing.", is_one ? "Rank" : "Ranks",
        FewOf(job.missing_ranks, job.missing_count, [](int rank) { return std::to_string(rank); }),
        is_one ? "is" : "are"));
  }
  if (job.collectives == 0) {
    sentences.emplace_back(
        "These ranks share no collective, as if they were of different jobs or times.");
  } else if (!job.strangers.empty()) {
    sentences.push_back("No collective ties " + FewMembers(job, job.strangers) +
                        " to the rest, as if they were of different jobs or times.");
  }
  if (!job.absences.empty()) {
    sentences.push_back("Against the others, " +
                        FewOf(job.absences, job.absences.size(),
                              [&](const Absence& absence) { return AbsencePhrase(job, absence); }) +
                        ".");
  }
  if (!job.unmatched.empty()) {
    sentences.push_back("No partner was found for " +
                        FewOf(job.unmatched, job.unmatched.size(), KernelsPhrase) + ".");
  }
  return absl::StrJoin(sentences, " ");
}

std::string SplitSentences(const JobDiagnosis& job) {
  const auto typical = [&](Nanos MemberTimes::*part) {
    std::vector<Nanos> times;
    for (const MemberTimes& member : job.times) times.push_back(member.*part);
    return FormatPercent(Share(Quantile(times, 0.75), job.duration));
  };
  return absl::StrFormat(
      "%s matched across %s%s. A typical rank waits in them for the last rank %s of the time, and "
      "then communicates for %s.%s",
      FormatCount(job.collectives, "collective was", "collectives were"),
      FormatCount(job.members.size() - job.strangers.size(), "rank"),
      job.is_inferred ? ", by their timing alone where the trace names no communicator" : "",
      typical(&MemberTimes::waiting), typical(&MemberTimes::communicating),
      job.stragglers.empty() && !job.is_partial ? " No one rank holds up the others." : "");
}

}  // namespace

std::string MemberPhrase(const JobDiagnosis& job, Index member) {
  const Member& named = job.members[member];
  bool shares_rank = false;
  bool shares_process = false;
  for (const Member& other : job.members) {
    if (&other == &named) continue;
    shares_process |= other.process == named.process;
    shares_rank |= other.process != named.process && other.rank == named.rank;
  }
  std::string text = shares_process ? absl::StrFormat("GPU %d of ", named.device) : "";
  if (!named.rank || shares_rank)
    absl::StrAppendFormat(&text, "process %d%s", named.pid, named.rank ? " of " : "");
  if (named.rank) absl::StrAppendFormat(&text, "rank %d", *named.rank);
  const auto is_there = [&](const Member& other) { return other.host == named.host; };
  return named.host.empty() || std::ranges::all_of(job.members, is_there)
             ? text
             : text + " on " + named.host;
}

std::string StragglerSentences(const JobDiagnosis& job) {
  std::vector<std::string> sentences;
  std::vector<Index> others;
  for (const Straggler& straggler : job.stragglers) {
    if (sentences.size() < kFewStragglers) {
      sentences.push_back(StragglerSentence(job, straggler));
    } else {
      others.push_back(straggler.member);
    }
  }
  if (!others.empty()) sentences.push_back("Also late: " + FewMembers(job, others) + ".");
  return absl::StrJoin(sentences, " ");
}

std::vector<Remark> JobAlerts(const JobDiagnosis& job) {
  std::vector<Remark> alerts;
  if (job.is_partial) {
    alerts.push_back(
        {"Unmatched",
         "time in collectives may be a wait for a rank that is not seen, and a fix may "
         "then save less. " +
             UnmatchedSentences(job)});
  }
  std::vector<Index> sharers;
  for (Index member = 0; member < job.members.size(); ++member) {
    if (job.members[member].shares_gpu) sharers.push_back(member);
  }
  if (!sharers.empty()) {
    alerts.push_back({"Shared GPU", FewMembers(job, sharers) +
                                        " take turns on one. A wait for a turn counts as "
                                        "communication, or as unexplained time."});
  }
  for (const SharedFault& fault : job.shared_faults) {
    const bool is_everywhere = fault.members.size() == job.members.size();
    // Less than a fiftieth of it is within the replay's own error.
    const bool is_nothing = fault.saving_on_first < fault.saving_on_all / 50;
    alerts.push_back(
        {is_everywhere ? "Every rank" : "Several ranks",
         absl::StrFormat("%s must be fixed on %s to save %s. On %s alone, the fix saves %s.",
                         fault.rule, is_everywhere ? "all of them" : FewMembers(job, fault.members),
                         FormatDuration(fault.saving_on_all),
                         MemberPhrase(job, fault.members.front()),
                         is_nothing ? "nothing" : FormatDuration(fault.saving_on_first))});
  }
  return alerts;
}

std::vector<Remark> JobBackground(const JobDiagnosis& job) {
  std::vector<Remark> remarks;
  if (job.duration > 0) AddRemark("Ranks", SplitSentences(job), remarks);
  if (!job.is_partial) AddRemark("Unmatched", UnmatchedSentences(job), remarks);
  if (job.clock_shift + job.clock_error > 0) {
    AddRemark("Clocks",
              absl::StrFormat("they were moved by up to %s to make the collectives end together, "
                              "and may still be %s apart.",
                              FormatDuration(job.clock_shift), FormatDuration(job.clock_error)),
              remarks);
  }
  return remarks;
}

Remark LoneRankAlert(double share) {
  return {"One rank",
          "exchanges with other GPUs take " + FormatPercent(share) +
              " of the time, and may be waits for a slower rank. To find out, give every rank's "
              "trace to traceanalyze analyze, or their JSON reports to traceanalyze merge."};
}

}  // namespace traceanalyze
