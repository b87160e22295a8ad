#include <gmock/gmock.h>

#include "analysis/repetition.h"
#include "rules/programs.h"

namespace traceanalyze::testing {
namespace {

Program Repeat(int steps, const std::function<void(SimulatedCuda&, int)>& step) {
  return [=](SimulatedCuda& cuda) {
    for (int number = 0; number < steps; ++number) step(cuda, number);
  };
}

Diagnosis OfWholeRun(const Program& program) {
  const Trace trace = Record(program);
  return Diagnose(trace, SelectScope(trace), {}).diagnosis;
}

TEST(Verdict, NamesWhatBoundsAHealthyProgram) {
  const auto bound_of = [](uint64_t bytes, Nanos kernel, Nanos host) {
    return DiagnosisOf([&](SimulatedCuda& cuda) {
             for (const StreamIndex stream : cuda.CreateStreams(16)) {
               cuda.Work(host);
               cuda.Upload(stream, bytes);
               cuda.Launch(stream, kernel);
             }
           })
        .verdict;
  };
  const Verdict link = bound_of(2 * kChunk, kMillisecond, 0);
  EXPECT_EQ(link.bound_by, Bound::kLink);
  EXPECT_EQ(link.floor_resource, "upload");
  EXPECT_NEAR(link.floor, 32 * kMillisecond, 50 * kMicrosecond);
  EXPECT_EQ(bound_of(kChunk, 2 * kMillisecond, 0).bound_by, Bound::kCompute);
  EXPECT_EQ(bound_of(kChunk, kMillisecond, 3 * kMillisecond).bound_by, Bound::kHost);
}

TEST(Verdict, CountsNcclKernelsAsCommunication) {
  const Diagnosis diagnosis = DiagnosisOf([](SimulatedCuda& cuda) {
    cuda.Launch(SimulatedCuda::kLegacy, kMillisecond);
    cuda.Launch(SimulatedCuda::kLegacy, 3 * kMillisecond, {.name = "ncclDevKernel_AllReduce_Sum"});
  });
  EXPECT_EQ(PartOf(diagnosis.critical_path, "kernel"), kMillisecond);
  EXPECT_EQ(PartOf(diagnosis.critical_path, "communication"), 3 * kMillisecond);
}

TEST(Verdict, NeverBlamesRecordingOnTheProgram) {
  const Diagnosis diagnosis = DiagnosisOf(Repeat(4, [](SimulatedCuda& cuda, int) {
    cuda.BeRecorded(10 * kMillisecond);
    cuda.Launch(SimulatedCuda::kLegacy, kMillisecond);
  }));
  EXPECT_EQ(PartOf(diagnosis.critical_path, "recording"), 40 * kMillisecond);
  EXPECT_LT(PartOf(diagnosis.critical_path, "host"), 10 * kMicrosecond);
}

TEST(Verdict, PredictsForTheProgramWithoutItsRecorder) {
  const auto slow_recorder = [](SimulatedCuda& cuda, StreamIndex) {
    cuda.BeRecorded(5 * kMillisecond);
    cuda.SynchronizeDevice();
  };
  const Diagnosis diagnosis = DiagnosisOf(Pipeline({}, slow_recorder));
  EXPECT_NEAR(diagnosis.replay.error, 0, 0.001);
  EXPECT_NEAR(diagnosis.findings.at(0).saving.estimate->expected, 14 * kMillisecond,
              250 * kMicrosecond);
  EXPECT_NEAR(diagnosis.verdict.fixed_duration.estimate->expected, TimeOf(Pipeline()),
              250 * kMicrosecond);
}

TEST(Verdict, GivesEachSiteItsOwnSaving) {
  const Diagnosis diagnosis = DiagnosisOf([](SimulatedCuda& cuda) {
    cuda.Upload(SimulatedCuda::kLegacy, kChunk, kPageable);
    cuda.Download(SimulatedCuda::kLegacy, 3 * kChunk, kPageable);
  });
  const std::vector<FindingSite>& sites = diagnosis.findings.at(0).sites;
  ASSERT_EQ(sites.size(), 2);
  EXPECT_EQ(sites[0].what, "download");
  EXPECT_NEAR(sites[0].saving.estimate->expected, 12 * kMillisecond, 20 * kMicrosecond);
  EXPECT_NEAR(sites[1].saving.estimate->expected, 4 * kMillisecond, 20 * kMicrosecond);
}

TEST(Verdict, WarnsFromTheGivenShare) {
  const Trace trace = Record(Pipeline(kPageable));
  EXPECT_THAT(WarningsOf(DiagnosisOf(trace, {.warning_share = 0.8})), ::testing::SizeIs(1));
  EXPECT_THAT(WarningsOf(DiagnosisOf(trace, {.warning_share = 0.95})), ::testing::IsEmpty());
}

TEST(Verdict, OfAnEmptyTraceIsEmpty) {
  const Trace trace;
  const Diagnosis diagnosis = Diagnose(trace, SelectScope(trace), {.explain_ops = true}).diagnosis;
  EXPECT_THAT(diagnosis.findings, ::testing::IsEmpty());
  EXPECT_EQ(SumOf(diagnosis.critical_path), 0);
}

void TrainingStep(SimulatedCuda& cuda, const CopyOptions& batch = {}) {
  cuda.Upload(SimulatedCuda::kLegacy, kMiB, batch);
  for (int layer = 0; layer < 6; ++layer) {
    for (const char* name : {"matmul", "bias", "relu"}) {
      cuda.Launch(SimulatedCuda::kLegacy, 300 * kMicrosecond, {.name = name});
    }
  }
  for (const char* name : {"loss", "update"}) {
    cuda.Launch(SimulatedCuda::kLegacy, 300 * kMicrosecond, {.name = name});
  }
  cuda.SynchronizeDevice();
}

TEST(Steps, AreFoundWithoutRangesAndLeaveStartUpUnjudged) {
  const Diagnosis diagnosis = OfWholeRun([](SimulatedCuda& cuda) {
    for (int weights = 0; weights < 10; ++weights) {
      cuda.Upload(SimulatedCuda::kLegacy, kChunk, kPageable);
    }
    cuda.Launch(SimulatedCuda::kLegacy, kMillisecond, {.name = "initialise"});
    Repeat(20, [](SimulatedCuda& gpu, int) { TrainingStep(gpu); })(cuda);
  });
  ASSERT_TRUE(diagnosis.steps);
  EXPECT_EQ(diagnosis.steps->found_by, "repetition");
  EXPECT_EQ(diagnosis.steps->count, 20);
  EXPECT_NEAR(diagnosis.steps->median, 6100 * kMicrosecond, 20 * kMicrosecond);
  EXPECT_NEAR(PartOf(diagnosis.steps->startup, "staging"), 40 * kMillisecond, kMillisecond);
  EXPECT_EQ(diagnosis.verdict.bound_by, Bound::kCompute);
}

TEST(Steps, JudgeALoopAgainstItselfAndNotALongStartUp) {
  const Diagnosis diagnosis = OfWholeRun([](SimulatedCuda& cuda) {
    cuda.Memset(SimulatedCuda::kLegacy);
    cuda.Work(10 * kSecond);
    Repeat(20, [](SimulatedCuda& gpu, int) { TrainingStep(gpu, kPageable); })(cuda);
  });
  EXPECT_THAT(WarningsOf(diagnosis), ::testing::Contains("pageable-copy"));
}

TEST(Steps, ShowAStallInOneOfFifty) {
  const Diagnosis diagnosis = OfWholeRun(Repeat(50, [](SimulatedCuda& cuda, int number) {
    cuda.BeginRange("step " + std::to_string(number));
    if (number == 0) cuda.Work(kSecond);
    if (number == 30) cuda.Work(25 * kMillisecond);
    TrainingStep(cuda);
    cuda.EndRange();
  }));
  ASSERT_TRUE(diagnosis.steps);
  EXPECT_EQ(diagnosis.steps->name, "step");
  EXPECT_EQ(diagnosis.steps->worst_number, 31);
  EXPECT_EQ(diagnosis.steps->p99, diagnosis.steps->worst.duration());
  EXPECT_EQ(diagnosis.steps->worst_cause.key, "host");
  EXPECT_NEAR(diagnosis.steps->worst_cause.duration, 25 * kMillisecond, 50 * kMicrosecond);
}

TEST(Steps, CountASlowFirstStepAsStartUp) {
  const Diagnosis diagnosis = OfWholeRun(Repeat(10, [](SimulatedCuda& cuda, int number) {
    cuda.Launch(SimulatedCuda::kLegacy, kMicrosecond, {.name = "zero"});
    if (number == 0) cuda.Manage(CallKind::kDeviceAlloc, kSecond);
    TrainingStep(cuda);
  }));
  ASSERT_TRUE(diagnosis.steps);
  EXPECT_EQ(diagnosis.steps->count, 9);
  EXPECT_EQ(diagnosis.steps->startup.costliest_call.key, "cudaMalloc");
}

TEST(Steps, DoNotTakeOnePhaseOfARangeForItsSteadyState) {
  const Diagnosis diagnosis = DiagnosisOf(Repeat(16, [](SimulatedCuda& cuda, int number) {
    cuda.Launch(
        SimulatedCuda::kLegacy, 50 * kMicrosecond,
        {.name = number < 8 ? "early" : "late", .loading = number == 8 ? 20 * kMillisecond : 0});
  }));
  EXPECT_FALSE(diagnosis.steps);
  EXPECT_THAT(WarningsOf(diagnosis), ::testing::ElementsAre("lazy-loading"));
}

TEST(Steps, AreNotTheLoadingOfWeights) {
  const Diagnosis diagnosis = OfWholeRun([](SimulatedCuda& cuda) {
    for (int weights = 0; weights < 300; ++weights)
      cuda.Upload(SimulatedCuda::kLegacy, 256 * kKiB, kPageable);
    Repeat(5, [](SimulatedCuda& gpu, int) { TrainingStep(gpu); })(cuda);
  });
  ASSERT_TRUE(diagnosis.steps);
  EXPECT_EQ(diagnosis.steps->count, 5);
  EXPECT_THAT(WarningsOf(diagnosis), ::testing::IsEmpty());
}

TEST(Steps, DoNotHideRealWorkAfterThem) {
  const Diagnosis diagnosis = OfWholeRun([](SimulatedCuda& cuda) {
    Repeat(20, [](SimulatedCuda& gpu, int) { TrainingStep(gpu); })(cuda);
    for (int batch = 0; batch < 10; ++batch) {
      cuda.Upload(SimulatedCuda::kLegacy, kChunk, kPageable);
      cuda.Launch(SimulatedCuda::kLegacy, kMillisecond, {.name = "evaluate"});
    }
  });
  EXPECT_THAT(WarningsOf(diagnosis), ::testing::Contains("pageable-copy"));
}

TEST(Steps, ShowAStallThatIssuesWorkOfItsOwn) {
  const Diagnosis diagnosis = OfWholeRun(Repeat(50, [](SimulatedCuda& cuda, int number) {
    cuda.BeginRange("ProfilerStep#" + std::to_string(number));
    TrainingStep(cuda);
    for (int saved = 0; number == 29 && saved < 40; ++saved)
      cuda.Download(SimulatedCuda::kLegacy, kChunk, kPageable);
    cuda.EndRange();
  }));
  EXPECT_EQ(diagnosis.steps.value().worst_number, 30);
  EXPECT_EQ(diagnosis.steps->worst_cause.key, "staging");
}

TEST(Steps, DoNotCallASlowPhaseStartUp) {
  const Diagnosis diagnosis = OfWholeRun(Repeat(100, [](SimulatedCuda& cuda, int number) {
    cuda.Work(number < 45 ? 30 * kMillisecond : 0);
    TrainingStep(cuda);
  }));
  EXPECT_GE(diagnosis.steps.value().count, 95);
}

TEST(Steps, PacedFromOutsideGainNothingFromAFix) {
  // A frame's own time varies, and the pause before the next makes up for it or does not.
  const auto frames = [](bool keeps_time) {
    return OfWholeRun(Repeat(30, [=](SimulatedCuda& cuda, int number) {
      const Nanos extra = number * 7 % 10 * 200 * kMicrosecond;
      cuda.Upload(SimulatedCuda::kLegacy, kMiB);
      cuda.Launch(SimulatedCuda::kLegacy, 3 * kMillisecond + extra);
      cuda.SynchronizeDevice();
      cuda.Work(24 * kMillisecond - (keeps_time ? extra : 0));
    }));
  };
  EXPECT_EQ(frames(true).verdict.bound_by, Bound::kHost);
  EXPECT_EQ(frames(true).inferences.at(0).key, "paced_steps");
  EXPECT_THAT(WarningsOf(frames(false)), ::testing::ElementsAre("host-sync"));
}

TEST(Steps, AreNotSeenInWorkThatNeverRepeats) {
  const Diagnosis diagnosis = OfWholeRun(Repeat(30, [](SimulatedCuda& cuda, int number) {
    cuda.Launch(SimulatedCuda::kLegacy, kMillisecond, {.name = std::to_string(number)});
  }));
  EXPECT_FALSE(diagnosis.steps);
}

TEST(Iterations, AreTheStepsAndNeitherTheEpochsNorTheLayers) {
  std::vector<uint32_t> symbols = {9, 9, 8};
  for (int epoch = 0; epoch < 4; ++epoch) {
    for (int step = 0; step < 25; ++step) {
      symbols.push_back(0);
      for (int layer = 0; layer < 6; ++layer) symbols.insert(symbols.end(), {1, 2, 3});
      symbols.insert(symbols.end(), {4, 5});
    }
    if (epoch < 3) symbols.push_back(6);
  }
  const std::vector<size_t> bounds =
      FindIterations(symbols, [](size_t position) { return static_cast<Nanos>(position); });
  ASSERT_EQ(bounds.size(), 101);
  EXPECT_EQ(bounds.front(), 3);
  EXPECT_EQ(bounds.back(), symbols.size());
}

}  // namespace
}  // namespace traceanalyze::testing
