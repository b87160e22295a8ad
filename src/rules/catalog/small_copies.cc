// Every copy costs a call and a dispatch, whatever its size.

#include <absl/strings/str_format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/units.h"
#include "rules/catalog/catalog.h"
#include "rules/phrases.h"

namespace traceanalyze {
namespace {

constexpr uint64_t kSmallBytes = 64 * kKiB;
constexpr size_t kShortestRun = 4;
// Copies further apart than this have the making of their data between them.
constexpr Nanos kLongestPause = 200 * kMicrosecond;

// Collects runs of small copies that one thread makes in one direction, and that could be one.
class SmallCopyRuns {
 public:
  explicit SmallCopyRuns(const Evidence& evidence)
      : evidence_(evidence), runs_(evidence.trace.threads.size()) {}

  void Visit(CallIndex index) {
    const Call& call = evidence_.trace.calls[index];
    const OpIndex op = evidence_.OpIssuedBy(index);
    const bool is_copy = call.kind == CallKind::kCopy || call.kind == CallKind::kCopyAsync;
    if (is_copy && op != kNone) {
      Extend(index, op);
    } else if (op != kNone) {
      // Copies that the host waits for, or that stay on the device, feed the kernels between them.
      for (Run& run : runs_[call.thread]) {
        if (!run.passes_kernels) Close(run);
      }
    } else if (evidence_.WaitIn(index, EdgeKind::kSynchronize) != nullptr &&
               evidence_.UploadAwaitedBy(index) == kNone) {
      for (Run& run : runs_[call.thread]) Close(run);
    }
  }

  std::vector<Occurrence> Finish() && {
    for (auto& of_thread : runs_) {
      for (Run& run : of_thread) Close(run);
    }
    if (!std::ranges::is_sorted(found_, {}, &Occurrence::call)) {
      std::ranges::sort(found_, {}, &Occurrence::call);
    }
    return std::move(found_);
  }

 private:
  struct Run {
    std::vector<Occurrence> copies;
    bool passes_kernels = false;
  };

  void Extend(CallIndex call, OpIndex index) {
    const Op& op = evidence_.trace.ops[index];
    const Call& made = evidence_.trace.calls[call];
    if (op.direction > Direction::kOnDevice) return;
    Run& run = runs_[made.thread][static_cast<size_t>(Direction{op.direction})];
    if (op.bytes > kSmallBytes || op.count > 1) return Close(run);
    if (!run.copies.empty() &&
        made.time.start - evidence_.trace.calls[run.copies.back().call].time.end > kLongestPause) {
      Close(run);
    }
    const CallNodes nodes = evidence_.graph.nodes_of_call[call];
    run.passes_kernels = op.CrossesLink() && !op.IsPageable() && nodes.first == nodes.last;
    // Each is an occurrence of merging into the one before it, which is its blocker.
    run.copies.push_back({.call = call,
                          .op = index,
                          .blocker = run.copies.empty() ? kNone : run.copies.back().op,
                          .blocked = evidence_.OwnCost(call)});
  }

  void Close(Run& run) {
    if (run.copies.size() >= kShortestRun) {
      found_.insert(found_.end(), run.copies.begin(), run.copies.end());
    }
    run.copies.clear();
  }

  const Evidence& evidence_;
  std::vector<std::array<Run, 3>> runs_;  // For each thread: up, down and on the device.
  std::vector<Occurrence> found_;
};

std::vector<Occurrence> FindSmallCopies(const Evidence& evidence) {
  SmallCopyRuns runs(evidence);
  for (CallIndex call = 0; call < evidence.trace.calls.size(); ++call) {
    if (evidence.IsJudged(call)) runs.Visit(call);
  }
  return std::move(runs).Finish();
}

void MergeCopies(const Evidence& evidence, Occurrences copies, Edit& edit) {
  for (const Occurrence& copy : copies) {
    if (copy.blocker == kNone) continue;
    const Op& op = evidence.trace.ops[copy.op];
    const LinkRates& link = edit.links[evidence.trace.DeviceOf(op)];
    MergeIntoPrevious(evidence.model, copy.op, edit);
    edit.Shorten(evidence.graph.node_of_op[copy.op], op.CrossesLink() ? BytesTime(link, op) : 0);
  }
}

void DescribeSmallCopies(const Evidence& evidence, Occurrences copies, const Occurrence& worst,
                         Finding& finding) {
  const auto runs = std::ranges::count(copies, kNone, &Occurrence::blocker);
  finding.count_once_fixed = runs;
  finding.title =
      absl::StrFormat("%s could be merged into %s",
                      FormatCount(finding.count, "small copy", "small copies"), FormatNumber(runs));
  const Op& op = evidence.trace.ops[worst.op];
  finding.example.text =
      absl::StrFormat("%s took %s of the host's time and %s of the GPU's to move %s.",
                      NameCall(evidence, worst.call), FormatDuration(worst.blocked),
                      FormatDuration(op.time.duration()), FormatBytes(op.bytes));
}

}  // namespace

const Rule kSmallCopies = {
    .name = "small-copies",
    .fix = "lay the pieces side by side and copy them at once, or use cudaMemcpyBatchAsync.",
    .condition = "each run's data is all there when its first copy is issued",
    .remedy = Remedy::kBatchCopies,
    .find = FindSmallCopies,
    .apply_fix = MergeCopies,
    .describe = DescribeSmallCopies,
};

}  // namespace traceanalyze
