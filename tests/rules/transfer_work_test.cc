#include <gmock/gmock.h>

#include "rules/programs.h"

namespace traceanalyze::testing {
namespace {

// Each step's upload comes after `work`, in the same Python function.
Script UploadsAfter(Nanos work, const HostSample& how, uint64_t bytes = kChunk) {
  return [=](SimulatedCuda& cuda) {
    cuda.SampleTheHost();
    for (int step = 0; step < 40; ++step) {
      cuda.InFunction("job.py", "prepare", [&] { cuda.Work(2 * kMillisecond); });
      cuda.InFunction("job.py", "send", [&] {
        cuda.Doing(how, [&] { cuda.Work(work); });
        cuda.Upload(SimulatedCuda::kLegacy, bytes);
      });
      cuda.Launch(SimulatedCuda::kLegacy, 500 * kMicrosecond);
    }
  };
}

constexpr HostSample kInTheCopyingCall = {.in_copying_call = true};

TEST(HostStaging, SavesTheLibrarysCopyWhetherItIsLongOrBrief) {
  for (const Nanos staging : {600 * kMicrosecond, 9 * kMillisecond}) {
    EXPECT_TRUE(
        PredictsFix("host-staging", UploadsAfter(staging, kInTheCopyingCall), UploadsAfter(0, {})))
        << staging;
  }
}

TEST(HostStaging, GoesOnPastALaunchOfTheSameCall) {
  const auto frees_temporary = [](Nanos freeing) -> Script {
    return [=](SimulatedCuda& cuda) {
      cuda.SampleTheHost();
      for (int step = 0; step < 40; ++step) {
        cuda.InFunction("job.py", "send", [&] {
          cuda.Upload(SimulatedCuda::kLegacy, kChunk);
          cuda.Launch(SimulatedCuda::kLegacy, 10 * kMicrosecond);
          cuda.Doing(kInTheCopyingCall, [&] { cuda.Work(freeing); });
        });
        cuda.Launch(SimulatedCuda::kLegacy, 500 * kMicrosecond);
        cuda.Work(2 * kMillisecond);
      }
    };
  };
  EXPECT_TRUE(PredictsFix("host-staging", frees_temporary(9 * kMillisecond), frees_temporary(0)));
}

TEST(HostStaging, IsNotAFewLooksAmongManyCopies) {
  const Diagnosis diagnosis = DiagnosisOf([](SimulatedCuda& cuda) {
    cuda.SampleTheHost();
    for (int step = 0; step < 80; ++step) {
      cuda.InFunction("job.py", "send", [&] {
        cuda.Doing(step == 40 ? kInTheCopyingCall : HostSample(),
                   [&] { cuda.Work(5 * kMillisecond); });
        cuda.Upload(SimulatedCuda::kLegacy, kChunk, kPageable);
      });
      cuda.Launch(SimulatedCuda::kLegacy, 500 * kMicrosecond);
    }
  });
  EXPECT_EQ(FindingOf(diagnosis, "host-staging"), nullptr);
}

TEST(HostStaging, IsTheHostsCopying) {
  const Diagnosis diagnosis = DiagnosisOf(UploadsAfter(9 * kMillisecond, kInTheCopyingCall));
  EXPECT_EQ(diagnosis.host.times.at(0).activity, Activity::kCopying);
  EXPECT_NEAR(diagnosis.findings.at(0).critical_path, 360 * kMillisecond, 10 * kMillisecond);
}

TEST(HostStaging, CountsInAPacedStepsLatency) {
  const Diagnosis diagnosis = DiagnosisOf(Record(UploadsAfter(9 * kMillisecond, kInTheCopyingCall)),
                                          {.assumptions = {"paced"}});
  EXPECT_NEAR(*diagnosis.steps()->latency, 10500 * kMicrosecond, 500 * kMicrosecond);
  EXPECT_NEAR(*FindingOf(diagnosis, "host-staging")->phases.at(0).latency_saving, 9 * kMillisecond,
              500 * kMicrosecond);
}

TEST(HostStaging, IsNoOtherWorkOnThatLine) {
  EXPECT_TRUE(DoesNotWarnOf("host-staging", UploadsAfter(150 * kMicrosecond, kInTheCopyingCall)));
  EXPECT_TRUE(DoesNotWarnOf("host-staging", UploadsAfter(5 * kMillisecond, {})));
  EXPECT_TRUE(DoesNotWarnOf(
      "host-staging",
      UploadsAfter(5 * kMillisecond, {.state = HostState::kAwaitingGil, .in_copying_call = true})));
  EXPECT_TRUE(DoesNotWarnOf(
      "host-staging",
      UploadsAfter(5 * kMillisecond, {.collects_garbage = true, .in_copying_call = true})));
  EXPECT_TRUE(
      DoesNotWarnOf("host-staging", UploadsAfter(5 * kMillisecond, kInTheCopyingCall, kKiB)));
}

// A download of 5 ms has 4,883 pages, and giving them back takes 3 ms.
Script Downloads(const CopyOptions& target, bool is_fresh) {
  return [=](SimulatedCuda& cuda) {
    cuda.SampleTheHost();
    for (int step = 0; step < 30; ++step) {
      cuda.Launch(SimulatedCuda::kLegacy, kMillisecond);
      cuda.Doing({.page_faults = is_fresh ? 815U : 0U},
                 [&] { cuda.Download(SimulatedCuda::kLegacy, kChunk, target); });
      cuda.SynchronizeDevice();
      cuda.Work(4 * kMillisecond);
      if (is_fresh && step < 29)
        cuda.Doing({.freed_pages = 1600}, [&] { cuda.Work(3 * kMillisecond); });
    }
  };
}

TEST(FreshPages, AreFreedAtTheDownloadsExpense) {
  const auto saving = [](bool is_fresh) {
    const Diagnosis diagnosis = DiagnosisOf(Downloads(kPageable, is_fresh));
    return FindingOf(diagnosis, "pageable-copy")->saving.estimate->expected;
  };
  EXPECT_NEAR(saving(true) - saving(false), 87 * kMillisecond, 15 * kMillisecond);
}

TEST(FreshPages, NeedOnlyABufferThatIsReused) {
  const auto fix = [](bool is_fresh) {
    return FindingOf(DiagnosisOf(Downloads(kPageable, is_fresh)), "pageable-copy")->fix;
  };
  EXPECT_THAT(fix(true), ::testing::HasSubstr("Reusing any buffer"));
  EXPECT_THAT(fix(false), ::testing::Not(::testing::HasSubstr("Reusing any buffer")));
}

// Each step's batch is freed in `function`.
Script FreesBatchesIn(std::string_view function, const CopyOptions& batch) {
  return [=](SimulatedCuda& cuda) {
    cuda.SampleTheHost();
    for (int step = 0; step < 30; ++step) {
      cuda.Upload(SimulatedCuda::kLegacy, kChunk, batch);
      cuda.InFunction("", function, [&] { cuda.Work(3 * kMillisecond); });
      cuda.Launch(SimulatedCuda::kLegacy, kMillisecond);
      cuda.SynchronizeDevice();
    }
  };
}

TEST(LoadersBatches, AreFreedAtThePageableUploadsExpense) {
  const auto saving = [](std::string_view function) {
    const Diagnosis diagnosis = DiagnosisOf(FreesBatchesIn(function, kPageable));
    return FindingOf(diagnosis, "pageable-copy")->saving.estimate->expected;
  };
  // A pinned upload's millisecond would have been hidden behind the free.
  EXPECT_NEAR(saving("at::MapAllocator::close()") - saving("other_work()"), 60 * kMillisecond,
              6 * kMillisecond);
  EXPECT_NE(DiagnosisOf(FreesBatchesIn("at::MapAllocator::close()", {})).host.times.at(0).activity,
            Activity::kCopying);
}

}  // namespace
}  // namespace traceanalyze::testing
