#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace traceanalyze {

// Ways in which a trace falls short of what happened. Each has a row in kLossKinds.
enum class Loss : uint8_t {
  kDroppedRecords,
  kUnfinishedRecords,
  kMalformedRecords,
  kCutOffFiles,
  kDamagedChunks,
  kStoppedRecordings,
  kDisplacedRecordings,
  kMissingWork,
  kUndirectedCopies,
  kLostRanks,
  kMixedJobs,
};

struct LossKind {
  Loss loss;
  std::string_view key;  // In JSON reports.
  std::string_view meaning;
};

inline constexpr std::array kLossKinds = {
    LossKind{Loss::kDroppedRecords, "dropped_records", "records that the recorder dropped"},
    LossKind{Loss::kUnfinishedRecords, "unfinished_records",
             "operations without times, still running when recording ended"},
    LossKind{Loss::kMalformedRecords, "malformed_records", "records that could not be read"},
    LossKind{Loss::kCutOffFiles, "cut_off_files", "files that end early"},
    LossKind{Loss::kDamagedChunks, "damaged_chunks", "parts of a file that are damaged"},
    LossKind{Loss::kStoppedRecordings, "stopped_recordings",
             "recordings stopped by a full disk or the size cap"},
    LossKind{Loss::kDisplacedRecordings, "displaced_recordings",
             "recordings whose records went to another CUPTI client"},
    LossKind{Loss::kMissingWork, "missing_work", "launches and copies without their GPU records"},
    LossKind{Loss::kUndirectedCopies, "undirected_copies", "copies of unknown direction"},
    LossKind{Loss::kLostRanks, "lost_ranks", "ranks whose traces are empty or unreadable"},
    LossKind{Loss::kMixedJobs, "mixed_jobs", "which job is meant, in folders that hold several"},
};

// A count for each kind of loss. Any loss marks a report incomplete.
class Losses {
 public:
  uint64_t& operator[](Loss loss) { return counts_[static_cast<size_t>(loss)]; }
  uint64_t operator[](Loss loss) const { return counts_[static_cast<size_t>(loss)]; }
  bool Any() const { return counts_ != decltype(counts_){}; }

 private:
  std::array<uint64_t, kLossKinds.size()> counts_ = {};
};

// Every launch has a kernel, which shows losses that CUPTI does not own up to.
struct LaunchAudit {
  int64_t without_kernel = 0;  // Launches less kernels, which adds up over segments.
  uint64_t admitted = 0;       // Records that are counted as lost already.
  std::optional<Loss> loss;    // What the others count as, unless the file's damage explains them.
  bool had_other_client = false;

  void CountInto(Losses& losses) const {
    const int64_t missing = without_kernel - static_cast<int64_t>(admitted);
    if (missing <= 0) return;
    if (had_other_client) ++losses[Loss::kDisplacedRecordings];
    if (loss) losses[*loss] += missing;
  }
};

}  // namespace traceanalyze
