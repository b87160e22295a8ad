#include "program/host/transfer_work.h"

#include <algorithm>

#include "program/host/fresh_pages.h"
#include "program/host/staging.h"
#include "program/transfers.h"

namespace traceanalyze {

namespace {

// A loader that pins its batches frees their pageable memory on its own thread. Otherwise the
// thread that uploads a batch must, which counts for its latest such upload.
std::vector<TransferChore> FindBatchFrees(const Trace& trace, const Meanings& meanings,
                                          const Looks& looks, const ThreadCalls& calls,
                                          std::span<const OpIndex> copies, Flags& copying) {
  std::vector<TransferChore> chores;
  std::vector<OpIndex> latest(trace.threads.size(), kNone);
  auto next = copies.begin();
  for (Index index = 0; index < trace.host_samples.size(); ++index) {
    const HostSample& sample = trace.host_samples[index];
    if (!meanings.OfStack(sample.stack).Has(Role::kFreeingBatch) || copying[index]) continue;
    for (; next != copies.end() && trace.ops[*next].time.start <= sample.time.start; ++next) {
      const Op& op = trace.ops[*next];
      if (op.direction == Direction::kUpload)
        latest[trace.calls[op.call].thread] = op.IsPageable() ? *next : kNone;
    }
    if (latest[sample.thread] == kNone) continue;
    const Interval gap = calls.Gap(sample.thread, calls.GapFrom(sample.thread, sample.time.start));
    chores.push_back({latest[sample.thread], TransferChore::Kind::kFreeing, sample.thread, gap,
                      std::min(looks.TimeOf(index).duration(), gap.duration())});
    copying.Set(index);
  }
  return chores;
}

}  // namespace

TransferWork::TransferWork(const Trace& trace, const Meanings& meanings, const Looks& looks)
    : copying_(trace.host_samples.size()) {
  if (looks.empty() || std::ranges::none_of(trace.ops, IsBulkCopy)) return;
  std::vector<OpIndex> copies;
  for (OpIndex index = 0; index < trace.ops.size(); ++index) {
    const Op& op = trace.ops[index];
    if (!IsBulkCopy(op) || op.call == kNone || trace.calls[op.call].kind == CallKind::kGraphLaunch)
      continue;
    copies.push_back(index);
    if (op.direction == Direction::kDownload && op.IsPageable() &&
        FaultsInItsTarget(trace, looks, op)) {
      fresh_.push_back(index);
    }
  }
  const ThreadCalls calls(trace);
  chores_ = FindStaging(trace, looks, calls, copies, copying_);
  for (const TransferChore& chore : chores_) {
    const CallIndex call = trace.ops[chore.copy].call;
    if (chore.within.end <= trace.calls[call].time.start) staging_before_[call] += chore.duration;
  }
  for (const std::vector<TransferChore>& frees :
       {FindFrees(trace, looks, calls, fresh_, copying_),
        FindBatchFrees(trace, meanings, looks, calls, copies, copying_)}) {
    chores_.insert(chores_.end(), frees.begin(), frees.end());
  }
  std::ranges::stable_sort(chores_, {}, &TransferChore::copy);
}

std::span<const TransferChore> TransferWork::ChoresOf(OpIndex copy) const {
  const auto first = std::ranges::lower_bound(chores_, copy, {}, &TransferChore::copy);
  return {first, std::ranges::upper_bound(first, chores_.end(), copy, {}, &TransferChore::copy)};
}

Nanos TransferWork::StagingBefore(CallIndex call) const {
  const auto found = staging_before_.find(call);
  return found == staging_before_.end() ? 0 : found->second;
}

bool TransferWork::FillsFreshPages(OpIndex copy) const {
  return std::ranges::binary_search(fresh_, copy);
}

}  // namespace traceanalyze
