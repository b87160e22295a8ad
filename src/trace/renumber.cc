#include "trace/renumber.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "trace/sort_records.h"

namespace traceanalyze {
namespace {

// Returns where each record went.
std::vector<Index> SortAndRenumber(auto& records) {
  std::vector<Index> order(records.size());
  std::iota(order.begin(), order.end(), 0);
  SortRecords(order, [&](Index record) { return records[record].time.start; });
  std::vector<Index> places(records.size());
  for (Index place = 0; place < order.size(); ++place) places[order[place]] = place;
  SortByStart(records);
  return places;
}

}  // namespace

void SortCallsAgain(Trace& trace) {
  const std::vector<CallIndex> places = SortAndRenumber(trace.calls);
  const auto move = [&](CallIndex& call) { call = call == kNone ? kNone : places[call]; };
  const auto move_and_sort = [&]<typename Row>(std::vector<Row>& rows, CallIndex Row::*key,
                                               auto... others) {
    for (Row& row : rows) (move(row.*key), ..., move(row.*others));
    SortRecords(rows, [&](const Row& row) { return row.*key; });
  };
  for (Op& op : trace.ops) move(op.call);
  for (Call& call : trace.calls) move(call.event_record);
  // A binding, so that a new table cannot be forgotten here.
  auto& [accesses, allocations, uploads, after_gaps, frees_of_null, watches, links] = trace.memory;
  move_and_sort(accesses, &Access::call);
  move_and_sort(allocations, &Allocation::made_by, &Allocation::freed_by);
  move_and_sort(uploads, &UploadContent::call, &UploadContent::changed_by);
  move_and_sort(watches, &Watch::call);
  move_and_sort(links, &EventLink::wait, &EventLink::record);
  for (std::vector<CallIndex>* calls : {&after_gaps, &frees_of_null}) {
    std::ranges::for_each(*calls, move);
    std::ranges::sort(*calls);
  }
}

void SortOpsAgain(Trace& trace) {
  const std::vector<OpIndex> places = SortAndRenumber(trace.ops);
  for (CollectiveKernel& kernel : trace.collective_kernels) kernel.op = places[kernel.op];
  std::ranges::sort(trace.collective_kernels, {}, &CollectiveKernel::op);
}

}  // namespace traceanalyze
