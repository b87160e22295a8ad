#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/replay/edit.h"

namespace traceanalyze {

// How long a replayed program takes.
struct ReplayedTimes {
  Nanos window = 0;
  // For each phase. The last two are zero for one that is no loop.
  std::vector<Nanos> phases;
  std::vector<Nanos> median_steps;
  // The median time from when a step's first call was made in the recording to the end of its work.
  std::vector<Nanos> latencies;
};

// Times the phases and steps of a replay, by how the operations that bound them move. Of a segment,
// it leaves the margins out of the window and the phases.
class PhaseClock {
 public:
  explicit PhaseClock(const RunModel& model);

  // Nothing if the edit makes work wait for itself.
  std::optional<ReplayedTimes> Time(const Edit& edit) const;

 private:
  // A stretch of time between two watched moments. kNone is one that never moves.
  struct Lap {
    Index from = kNone;
    Index to = kNone;
    Nanos recorded = 0;

    Nanos Replayed(std::span<const Nanos> delays) const;
  };

  struct StepLaps {
    std::vector<Lap> lengths;
    std::vector<Lap> latencies;
  };

  // Where a segment's own time starts or ends. It moves as the end of all the work before it does,
  // so what one segment gains up to there is what the next one starts with.
  struct Cut {
    Index first = 0;  // The watched moments from here to `end` are the last work before it.
    Index end = 0;
    Nanos recorded = 0;

    Nanos Delay(std::span<const Interval> replayed) const;
  };

  Cut WatchCut(Nanos time);
  Index Watch(OpIndex op, Nanos Interval::*moment = &Interval::end);
  StepLaps WatchSteps(const Phase& phase);

  const RunModel& model_;
  std::vector<OpIndex> watched_;
  std::vector<Nanos Interval::*> moments_;  // Which of each: its start or its end.
  std::vector<Index> run_ends_;
  std::optional<Cut> opening_;
  std::optional<Cut> closing_;
  std::vector<StepLaps> steps_;  // A sample of each phase's.
};

}  // namespace traceanalyze
