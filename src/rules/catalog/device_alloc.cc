// cudaMalloc is slow, and cudaFree waits for the whole device.

#include "rules/catalog/catalog.h"
#include "rules/catalog/churn.h"

namespace traceanalyze {
namespace {

std::vector<Occurrence> FindDeviceAllocations(const Evidence& evidence) {
  return FindChurn(evidence, [&](CallIndex call) {
    const CallKind kind = evidence.trace.calls[call].kind;
    if (kind == CallKind::kDeviceAlloc) return Churn::kAcquires;
    if (kind == CallKind::kDeviceFree || kind == CallKind::kPoolFree) return Churn::kReleases;
    // A pool is slow only when it has given its memory back and must ask for more.
    const bool pool_grew = kind == CallKind::kPoolAlloc && evidence.OwnCost(call) > kSlowCall;
    return pool_grew ? Churn::kAcquires : Churn::kNeither;
  });
}

// A pool gives its memory back within the wait before it has to ask again.
void KeepPoolFull(const Evidence& evidence, CallIndex growth, Edit& edit) {
  const Trace& trace = evidence.trace;
  for (CallIndex earlier = growth; earlier-- > 0;) {
    const CallKind kind = trace.calls[earlier].kind;
    if (kind == CallKind::kPoolAlloc || kind == CallKind::kPoolFree) return;
    if (ExistsToWait(kind) && evidence.IsJudged(earlier) &&
        trace.ProcessOf(trace.calls[earlier]) == trace.ProcessOf(trace.calls[growth])) {
      CutCallCost(evidence.graph, earlier, evidence.graph.usual_issue_cost, edit);
    }
  }
}

void KeepDeviceMemory(const Evidence& evidence, Occurrences calls, Edit& edit) {
  HoistCalls(evidence, calls, edit);
  for (const Occurrence& at : calls) {
    if (evidence.trace.calls[at.call].kind == CallKind::kPoolAlloc)
      KeepPoolFull(evidence, at.call, edit);
  }
}

void DescribeDeviceAllocations(const Evidence& evidence, Occurrences calls, const Occurrence& worst,
                               Finding& finding) {
  DescribeChurn(evidence, calls, worst, "allocate or free device memory", finding);
}

}  // namespace

const Rule kDeviceAlloc = {
    .name = "device-alloc",
    .fix =
        "allocate once before the loop, or use cudaMallocAsync and raise the pool's release "
        "threshold.",
    .condition = "the device has room to keep the buffers",
    .remedy = Remedy::kKeepDeviceMemory,
    .change = Change::kLocal,
    .find = FindDeviceAllocations,
    .apply_fix = KeepDeviceMemory,
    .describe = DescribeDeviceAllocations,
    .belongs_in_set_up = true,
};

}  // namespace traceanalyze
