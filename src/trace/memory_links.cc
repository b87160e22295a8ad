#include "trace/memory_links.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <tuple>

#include "trace/sort_records.h"

namespace traceanalyze {
namespace {

// `changes` are one process's allocations and frees.
void PairFreesWithAllocations(std::vector<Allocation>& changes, std::vector<Allocation>& paired) {
  const auto call_of = [](const Allocation& one) { return std::min(one.made_by, one.freed_by); };
  SortRecords(changes, call_of);
  absl::flat_hash_map<uint64_t, size_t> live;
  for (const Allocation& change : changes) {
    if (change.made_by != kNone) {
      live[change.address] = paired.size();
      paired.push_back(change);
    } else if (const auto made = live.extract(change.address)) {
      paired[made.mapped()].freed_by = change.freed_by;
    }
  }
}

}  // namespace

MemoryFacts LinkMemory(std::vector<MemoryFacts> of_process,
                       const std::function<CallIndex(ProcessIndex, uint32_t)>& find) {
  MemoryFacts all;
  for (ProcessIndex process = 0; process < of_process.size(); ++process) {
    MemoryFacts facts = std::move(of_process[process]);
    const auto link = [&](CallIndex& call) {
      if (call != kNone) call = find(process, call);
      return call != kNone;
    };
    for (Access& access : facts.accesses) {
      if (link(access.call) || access.graph_node != kNone) all.accesses.push_back(access);
    }
    for (UploadContent& upload : facts.uploads) {
      link(upload.changed_by);
      if (link(upload.call)) all.uploads.push_back(upload);
    }
    for (CallIndex call : facts.calls_after_gaps) {
      if (link(call)) all.calls_after_gaps.push_back(call);
    }
    for (Allocation& change : facts.allocations) {
      link(change.made_by);
      link(change.freed_by);
    }
    PairFreesWithAllocations(facts.allocations, all.allocations);
  }
  SortRecords(all.accesses, [](const Access& access) {
    return std::tuple(access.call, access.graph_node, access.kind);
  });
  SortRecords(all.allocations, [](const Allocation& allocation) { return allocation.made_by; });
  SortRecords(all.calls_after_gaps, [](CallIndex call) { return call; });

  // A change is reported apart from its upload's hash.
  SortRecords(all.uploads, [](const UploadContent& upload) {
    return std::pair(upload.call, ~upload.changed_by);
  });
  auto kept = all.uploads.begin();
  for (const UploadContent upload : all.uploads) {
    if (kept != all.uploads.begin() && kept[-1].call == upload.call) {
      kept[-1].changed_by = upload.changed_by;
    } else {
      *kept++ = upload;
    }
  }
  all.uploads.erase(kept, all.uploads.end());
  return all;
}

}  // namespace traceanalyze
