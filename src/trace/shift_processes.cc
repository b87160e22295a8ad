#include "trace/shift_processes.h"

#include <algorithm>

#include "trace/limits.h"
#include "trace/renumber.h"
#include "trace/sort_records.h"

namespace traceanalyze {
namespace {

// Calls `visit` with every time, and its process or kNone.
void ForEachTime(Trace& trace, auto visit) {
  for (Op& op : trace.ops) visit(op.time, trace.ProcessOf(op));
  const auto of_threads = [&](auto& records) {
    for (auto& record : records) {
      visit(record.time, record.thread == kNone ? kNone : trace.threads[record.thread].process);
    }
  };
  of_threads(trace.calls);
  of_threads(trace.ranges);
  of_threads(trace.overheads);
  of_threads(trace.host_samples);
  of_threads(trace.collective_calls);
  for (ProcessIndex process = 0; process < trace.processes.size(); ++process) {
    for (Interval& capture : trace.processes[process].captures) visit(capture, process);
  }
}

}  // namespace

void ShiftProcesses(std::span<const Nanos> shifts, Trace& trace) {
  const auto shift_of = [&](ProcessIndex process) {
    return process == kNone ? 0 : shifts[process];
  };
  Nanos earliest = kLatestTime;
  Nanos earliest_shifted = kLatestTime;
  ForEachTime(trace, [&](Interval time, ProcessIndex process) {
    earliest = std::min(earliest, time.start);
    earliest_shifted = std::min(earliest_shifted, time.start + shift_of(process));
  });
  const Nanos common = earliest - earliest_shifted;
  ForEachTime(trace, [&](Interval& time, ProcessIndex process) {
    time = {time.start + shift_of(process) + common, time.end + shift_of(process) + common};
  });
  for (ProcessIndex process = 0; process < shifts.size(); ++process) {
    ProcessClock& clock = trace.processes[process].clock;
    clock.shift += shifts[process];
    if (__builtin_sub_overflow(clock.origin, shifts[process] + common, &clock.origin))
      clock.origin = 0;
  }

  SortCallsAgain(trace);
  SortOpsAgain(trace);
  SortByStart(trace.ranges);
  SortByStart(trace.overheads);
  SortByStart(trace.host_samples);
  SortByStart(trace.collective_calls);
}

}  // namespace traceanalyze
