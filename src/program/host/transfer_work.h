// The work that the host does outside CUDA's calls, only so that a copy can happen.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <span>
#include <vector>

#include "base/flags.h"
#include "program/host/looks.h"
#include "program/meanings.h"

namespace traceanalyze {

struct TransferChore {
  enum class Kind : uint8_t {
    kStaging,  // The library call that issues the copy also copies or converts its data.
    kFreeing,  // Pages are given back, which a download faulted in or a batch came in.
  };

  OpIndex copy = kNone;
  Kind kind = Kind::kStaging;
  ThreadIndex thread = 0;
  Interval within;  // Between two calls of that thread.
  Nanos duration = 0;
};

class TransferWork {
 public:
  TransferWork(const Trace& trace, const Meanings& meanings, const Looks& looks);

  std::span<const TransferChore> ChoresOf(OpIndex copy) const;
  std::span<const TransferChore> chores() const { return chores_; }
  // The staging that came before a call, for the copy that it issued.
  Nanos StagingBefore(CallIndex call) const;
  // Whether a pageable download had to fault in most of its target's pages.
  bool FillsFreshPages(OpIndex copy) const;
  // Whether a sample shows a chore, or the program's own memcpy beside a copy.
  bool IsCopying(Index sample) const { return copying_[sample]; }

 private:
  std::vector<TransferChore> chores_;  // By copy.
  std::vector<OpIndex> fresh_;         // Sorted.
  absl::flat_hash_map<CallIndex, Nanos> staging_before_;
  Flags copying_;
};

}  // namespace traceanalyze
