// A job's collectives, reduced to what it takes to match them. It stands without a Trace, so that
// the ranks' traces and the ranks' reports are matched by the same code.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "trace/index.h"

namespace traceanalyze {

// One process's use of one GPU. Nearly always that is a rank.
struct Member {
  std::optional<int> rank;
  std::string host;
  int64_t pid = 0;
  int64_t device = 0;
  std::string gpu;   // Its UUID, or empty.
  int job_size = 0;  // Zero if unknown.

  Index process = 0;  // Equal for the GPUs of one process.
  Index clock = 0;    // Equal for members that are timed by one clock, and less than their number.
  Index era = 0;      // Times of different eras cannot be compared.
  Nanos clock_shift = 0;
  Nanos clock_error = 0;
  bool shares_gpu = false;  // With another member, so that their kernels run by turns.
};

inline void MarkSharedGpus(std::vector<Member>& members) {
  std::map<std::string_view, int> users;
  for (const Member& member : members) ++users[member.gpu];
  for (Member& member : members) member.shares_gpu = !member.gpu.empty() && users[member.gpu] > 1;
}

// The collectives that can meet each other: those of one kind on one communicator.
struct Channel {
  std::string communicator;  // Empty if unknown, and then it may stand for several.
  std::string operation;     // "all-reduce", "send/receive"
  // The two ends of sends and receives; negative for all else, and where they are unknown.
  int sender = -1;
  int receiver = -1;
  bool needs_all = false;  // No member can finish before every other has begun.

  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the generated comparison with 0.
  auto operator<=>(const Channel&) const = default;
};

// One member's kernel for one collective.
struct Arrival {
  Interval time;
  // For how much of that the member also ran kernels that compute, or kept another member's work
  // from the GPU that they share.
  Nanos overlapped = 0;
  int64_t sequence = -1;  // Negative if unknown.
};

// One member's arrivals on one channel, in the order in which they end. Never empty.
struct Series {
  Index member = 0;
  Channel channel;
  int group_size = 0;  // Zero if unknown.
  std::vector<Arrival> arrivals;

  Interval span() const { return {arrivals.front().time.start, arrivals.back().time.end}; }
  // A replayed graph repeats its numbers or has none.
  bool IsNumbered() const {
    return !channel.communicator.empty() && arrivals.front().sequence >= 0 &&
           std::ranges::adjacent_find(arrivals, std::greater_equal(), &Arrival::sequence) ==
               arrivals.end();
  }
};

// Whether two kernels can be of one collective. Once the later has begun, both move the same data,
// so their ends are no further apart than the shorter is long.
inline bool EndTogether(Interval a, Interval b, Nanos clock_error) {
  constexpr Nanos kTimerError = 25 * kMicrosecond;  // Between two GPUs of one host.
  return std::abs(a.end - b.end) <=
         std::min(a.duration(), b.duration()) + kTimerError + clock_error;
}

struct Exchanges {
  std::vector<Member> members;
  std::vector<Series> series;
};

}  // namespace traceanalyze
