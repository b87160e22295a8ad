#include "program/host/result_waits.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "rules/programs.h"

namespace traceanalyze::testing {
namespace {

constexpr std::string_view kJaxArray = "/env/site-packages/jax/_src/array.py";

// After each launch the host works for `before`, sleeps in that function until the kernel has
// ended, and then works for `after`.
Trace SleepsIn(std::string_view file, std::string_view function, Nanos kernel, Nanos before,
               Nanos after) {
  Trace trace = Record([=](SimulatedCuda& cuda) {
    cuda.SampleTheHost();
    const StreamIndex callbacks = cuda.CreateStream();
    cuda.InFunction("job.py", "main", [&] {
      for (int step = 0; step < 300; ++step) {
        cuda.Launch(SimulatedCuda::kLegacy, kernel);
        cuda.LaunchHostFunction(callbacks, 0);
        cuda.Work(before);
        cuda.InFunction(file, function, [&] {
          cuda.Doing({.state = HostState::kAwaitingThread},
                     [&] { cuda.Work(std::max<Nanos>(0, kernel - before)); });
        });
        cuda.Work(after);
      }
    });
  });
  InferResultWaits(trace);
  return trace;
}

TEST(ResultWaits, AreHostSyncsWhetherTheyAreLongOrBrief) {
  for (const Nanos unit : {130 * kMicrosecond, 1300 * kMicrosecond}) {
    const Diagnosis diagnosis =
        DiagnosisOf(SleepsIn(kJaxArray, "ArrayImpl._value", 5 * unit, unit, 3 * unit));
    ASSERT_THAT(WarningsOf(diagnosis), ::testing::ElementsAre("host-sync"));
    const Finding& finding = *FindingOf(diagnosis, "host-sync");
    EXPECT_NEAR(finding.blocked, 300 * 4 * unit, 100 * unit);
    EXPECT_NEAR(finding.saving.estimate->expected, 300 * 3 * unit, 50 * unit);
    EXPECT_TRUE(finding.inferred);
    EXPECT_EQ(finding.sites.at(0).fix.idiom, "jax-read");
  }
}

TEST(ResultWaits, AreNotSeenInOtherLocksOrWhereTheGpuHasFinished) {
  const Nanos unit = kMillisecond;
  for (const Trace& trace : {SleepsIn("queue.py", "get", 5 * unit, unit, unit),
                             SleepsIn(kJaxArray, "ArrayImpl._value", unit, 2 * unit, unit)}) {
    EXPECT_TRUE(std::ranges::none_of(trace.calls, &Call::is_inferred));
  }
}

}  // namespace
}  // namespace traceanalyze::testing
