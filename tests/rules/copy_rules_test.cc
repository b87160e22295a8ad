#include <gmock/gmock.h>

#include "rules/programs.h"

namespace traceanalyze::testing {
namespace {

using ::testing::HasSubstr;

TEST(PageableCopy, PinningRestoresThePipeline) {
  EXPECT_TRUE(PredictsFix("pageable-copy", Pipeline(kPageable), Pipeline()));
}

TEST(PageableCopy, SplitsBlockedTimeIntoWaitingAndStaging) {
  const Diagnosis diagnosis = DiagnosisOf([](SimulatedCuda& cuda) {
    const StreamIndex stream = cuda.CreateStream();
    cuda.Launch(stream, 20 * kMillisecond);
    cuda.Download(stream, kChunk, kPageable);
  });
  const Finding* finding = FindingOf(diagnosis, "pageable-copy");
  ASSERT_NE(finding, nullptr);
  EXPECT_NEAR(finding->blocked_parts[0].duration, 20 * kMillisecond, 20 * kMicrosecond);
  EXPECT_NEAR(finding->blocked_parts[1].duration, 5 * kMillisecond, 20 * kMicrosecond);
  EXPECT_NEAR(finding->saving.estimate->expected, 4 * kMillisecond, 20 * kMicrosecond);
}

Script DoubleBufferedGraph(MemoryKind target) {
  return [=](SimulatedCuda& cuda) {
    std::vector<SimulatedCuda::GraphStep> steps;
    for (size_t chunk = 0; chunk < kChunks; ++chunk) {
      steps.push_back({Direction::kUpload, kChunk});
      if (chunk >= 2) steps.back().after = {3 * chunk - 5};
      steps.push_back({Direction::kNotACopy, 2 * kMillisecond, MemoryKind::kDevice, {3 * chunk}});
      steps.push_back({Direction::kDownload, kChunk, target, {3 * chunk + 1}});
    }
    cuda.LaunchGraph(cuda.CreateStream(), steps);
  };
}

TEST(PageableCopy, SerializesAGraph) {
  EXPECT_TRUE(PredictsFix("pageable-copy", DoubleBufferedGraph(MemoryKind::kPageable),
                          DoubleBufferedGraph(MemoryKind::kPinned)));
}

TEST(PageableCopy, GivesNoPcieAdviceOnAnIntegratedGpu) {
  Trace trace = Record(Pipeline(kPageable));
  trace.devices[0].integrated = true;
  EXPECT_THAT(DiagnosisOf(trace).findings.front().fix, HasSubstr("shares the CPU's memory"));
}

TEST(PageableCopy, IgnoresTinyUploadsThatDoNotBlock) {
  EXPECT_TRUE(DoesNotWarnOf("pageable-copy", Pipeline({}, [](SimulatedCuda& cuda, StreamIndex s) {
                              cuda.Upload(s, 256, kPageable);
                            })));
}

TEST(PageableCopy, IgnoresCopiesHiddenBehindALongKernel) {
  EXPECT_TRUE(DoesNotWarnOf("pageable-copy", [](SimulatedCuda& cuda) {
    cuda.Launch(cuda.CreateStream(), 50 * kMillisecond);
    cuda.Upload(cuda.CreateStream(), 4 * kChunk, kPageable);
  }));
}

TEST(PageableCopy, LeavesScalarReadBacksToHostSync) {
  const Diagnosis diagnosis = DiagnosisOf(
      Pipeline({}, [](SimulatedCuda& cuda, StreamIndex s) { cuda.Download(s, 4, kPageable); }));
  EXPECT_EQ(FindingOf(diagnosis, "pageable-copy"), nullptr);
  EXPECT_EQ(WarningsOf(diagnosis).at(0), "host-sync");
}

TEST(PageableCopy, IgnoresCopiesThatAreLittleOfTheTime) {
  EXPECT_TRUE(DoesNotWarnOf("pageable-copy", [](SimulatedCuda& cuda) {
    cuda.Upload(SimulatedCuda::kLegacy, kChunk, kPageable);
    cuda.Launch(SimulatedCuda::kLegacy, kSecond);
  }));
}

Script DecodeAndUpload(const CopyOptions& copies, bool then_synchronize = false) {
  return [=](SimulatedCuda& cuda) {
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      cuda.Work(2 * kMillisecond);
      cuda.Upload(SimulatedCuda::kLegacy, kChunk, copies);
      if (then_synchronize) cuda.SynchronizeStream(SimulatedCuda::kLegacy);
      cuda.Launch(SimulatedCuda::kLegacy, 100 * kMicrosecond);
    }
  };
}

TEST(BlockingCopy, HoldsAHostThatHasWork) {
  EXPECT_TRUE(PredictsFix("blocking-copy", DecodeAndUpload(kBlocking), DecodeAndUpload({})));
}

TEST(BlockingCopy, IncludesAnUploadFollowedByItsWait) {
  EXPECT_TRUE(PredictsFix("blocking-copy", DecodeAndUpload({}, true), DecodeAndUpload({})));
  EXPECT_EQ(FindingOf(DiagnosisOf(DecodeAndUpload({}, true)), "host-sync"), nullptr);
}

TEST(BlockingCopy, SavesNothingAloneWhileTheMemoryIsPageable) {
  const Diagnosis diagnosis = DiagnosisOf(DecodeAndUpload({MemoryKind::kPageable, true}));
  const Finding* finding = FindingOf(diagnosis, "blocking-copy");
  ASSERT_NE(finding, nullptr);
  EXPECT_EQ(finding->saving.estimate->expected, 0);
  EXPECT_THAT(finding->needs, ::testing::Contains("pageable-copy"));
}

TEST(BlockingCopy, IgnoresTheFinalDownload) {
  const Diagnosis diagnosis = OfWholeRun([](SimulatedCuda& cuda) {
    cuda.Launch(SimulatedCuda::kLegacy, kMillisecond);
    cuda.Download(SimulatedCuda::kLegacy, 5 * kChunk, kBlocking);
    cuda.Work(5 * kMillisecond);
    cuda.SynchronizeDevice();
  });
  EXPECT_EQ(FindingOf(diagnosis, "blocking-copy"), nullptr);
}

TEST(BlockingCopy, IgnoresAHostWithNothingElseToDo) {
  EXPECT_TRUE(DoesNotWarnOf("blocking-copy", [](SimulatedCuda& cuda) {
    for (int n = 0; n < kChunks; ++n) cuda.Upload(SimulatedCuda::kLegacy, kChunk, kBlocking);
  }));
}

TEST(BlockingCopy, IgnoresCopiesBesideABusyGpu) {
  EXPECT_TRUE(DoesNotWarnOf("blocking-copy", [](SimulatedCuda& cuda) {
    cuda.Launch(cuda.CreateStream(), 50 * kMillisecond, kSmallKernel);
    DecodeAndUpload(kBlocking)(cuda);
  }));
}

Script Pieces(int count, uint64_t bytes, Nanos pause = 0) {
  return [=](SimulatedCuda& cuda) {
    for (int piece = 0; piece < count; ++piece) {
      cuda.Upload(SimulatedCuda::kLegacy, bytes);
      cuda.Work(pause);
    }
    cuda.Launch(SimulatedCuda::kLegacy, 10 * kMillisecond);
  };
}

TEST(SmallCopies, MergingSavesTheirCalls) {
  EXPECT_TRUE(PredictsFix("small-copies", Pieces(400, 16 * kKiB), Pieces(1, 6400 * kKiB)));
}

TEST(SmallCopies, IgnoresLargeCopies) {
  EXPECT_TRUE(DoesNotWarnOf("small-copies", Pieces(400, kMiB)));
}

TEST(SmallCopies, IgnoresAFew) {
  EXPECT_EQ(FindingOf(DiagnosisOf(Pieces(3, kKiB)), "small-copies"), nullptr);
}

TEST(SmallCopies, IgnoresCopiesWhoseDataTakesTimeToMake) {
  EXPECT_EQ(FindingOf(DiagnosisOf(Pieces(50, kKiB, kMillisecond)), "small-copies"), nullptr);
}

TEST(SmallCopies, DoesNotMergeAcrossAWaitForResults) {
  const Diagnosis diagnosis = DiagnosisOf([](SimulatedCuda& cuda) {
    for (int round = 0; round < 100; ++round) {
      Pieces(2, kKiB)(cuda);
      cuda.SynchronizeDevice();
    }
  });
  EXPECT_EQ(FindingOf(diagnosis, "small-copies"), nullptr);
}

Script Uploads(uint64_t bytes, const CopyOptions& copies) {
  return [=](SimulatedCuda& cuda) {
    for (int n = 0; n < kChunks; ++n) cuda.Upload(SimulatedCuda::kLegacy, bytes, copies);
  };
}

TEST(SlowCopy, FlatteningNarrowRowsRestoresTheRate) {
  const Script narrow = Uploads(kChunk, {.row_bytes = 4, .slowdown = 30});
  EXPECT_TRUE(PredictsFix("slow-copy", narrow, Uploads(kChunk, {})));
  EXPECT_THAT(DiagnosisOf(narrow).findings.front().example.text, HasSubstr("rows of 4 B"));
}

TEST(SlowCopy, FindsADegradedLinkAgainstItsCalibration) {
  EXPECT_TRUE(PredictsFix("slow-copy", Uploads(kChunk, {.slowdown = 8}), Uploads(kChunk, {})));
}

TEST(SlowCopy, TakesASlowLinkAsItIsWithoutACalibration) {
  Trace trace = Record(Uploads(kChunk, {.slowdown = 8}));
  trace.devices[0].calibration.reset();
  EXPECT_THAT(DiagnosisOf(trace).findings, ::testing::IsEmpty());
}

Diagnosis OfImportFrom(const char* gpu, double slowdown) {
  Trace trace = Record(Uploads(kChunk, {.slowdown = slowdown}));
  trace.devices[0].calibration.reset();
  trace.devices[0].name = gpu;
  return DiagnosisOf(trace);
}

TEST(SlowCopy, ATraceOfOnlySlowCopiesIsNotItsOwnReference) {
  for (const auto& [gpu, source] :
       {std::pair{"NVIDIA H200", RateSource::kGpuModel}, {"", RateSource::kAssumed}}) {
    const Diagnosis diagnosis = OfImportFrom(gpu, 24);
    EXPECT_EQ(diagnosis.links[0].source, source);
    ASSERT_THAT(WarningsOf(diagnosis), ::testing::ElementsAre("slow-copy"));
    EXPECT_EQ(diagnosis.findings[0].change, Change::kUnchecked);
    EXPECT_EQ(diagnosis.findings[0].sites[0].found_since, kSecondEdition);
  }
}

TEST(SlowCopy, AllowsForASlotThatIsOlderThanItsGpu) {
  const Diagnosis diagnosis = OfImportFrom("NVIDIA H100 PCIe", 2);
  EXPECT_EQ(diagnosis.links[0].source, RateSource::kTrace);
  EXPECT_THAT(diagnosis.findings, ::testing::IsEmpty());
}

TEST(SlowCopy, IsNotJudgedByOneImpossiblyShortRecord) {
  EXPECT_TRUE(DoesNotWarnOf("slow-copy", [](SimulatedCuda& cuda) {
    Uploads(kChunk, {})(cuda);
    cuda.Upload(SimulatedCuda::kLegacy, kChunk, {.slowdown = 0.1});
  }));
}

TEST(SlowCopy, IgnoresAThirdOfTheRate) {
  EXPECT_TRUE(DoesNotWarnOf("slow-copy", Uploads(kChunk, {.row_bytes = 64, .slowdown = 3})));
}

TEST(SlowCopy, IgnoresCopiesUnderAMebibyte) {
  EXPECT_TRUE(DoesNotWarnOf("slow-copy", Uploads(kMiB - 1, {.row_bytes = 4, .slowdown = 30})));
}

TEST(SlowCopy, LeavesPageableCopiesToTheirRule) {
  EXPECT_TRUE(DoesNotWarnOf("slow-copy", Uploads(kChunk, kPageable)));
}

// One 10 ms kernel, and a millisecond's worth of pages moving in 40 pieces from `from` on.
Trace KernelWithMigrations(Migration cause, Direction direction, Nanos from) {
  Trace trace = Record([](SimulatedCuda& cuda) {
    cuda.Launch(SimulatedCuda::kLegacy, 10 * kMillisecond);
    cuda.SynchronizeDevice();
    cuda.Work(10 * kMillisecond);
  });
  for (Nanos start = from; start < from + 4 * kMillisecond; start += 100 * kMicrosecond) {
    trace.ops.push_back(Op{.time = {start, start + 40 * kMicrosecond},
                           .bytes = kChunk / 40,
                           .kind = OpKind::kCopy,
                           .direction = direction,
                           .migration = cause});
  }
  return trace;
}

TEST(ManagedMigration, PrefetchingLeavesOnlyTheBytesTime) {
  const Diagnosis diagnosis =
      DiagnosisOf(KernelWithMigrations(Migration::kOnDemand, Direction::kUpload, kMillisecond));
  ASSERT_EQ(WarningsOf(diagnosis), std::vector<std::string>{"managed-migration"});
  EXPECT_EQ(diagnosis.findings[0].saving.estimate->expected, 2940 * kMicrosecond);
}

TEST(ManagedMigration, FindsTheHostFaultingPagesBack) {
  const Diagnosis diagnosis = DiagnosisOf(
      KernelWithMigrations(Migration::kOnDemand, Direction::kDownload, 12 * kMillisecond));
  ASSERT_EQ(WarningsOf(diagnosis), std::vector<std::string>{"managed-migration"});
  EXPECT_EQ(diagnosis.findings[0].saving.estimate->expected, 2940 * kMicrosecond);
  EXPECT_THAT(diagnosis.findings[0].fix, HasSubstr("the CPU as its destination"));
}

TEST(ManagedMigration, LeavesNothingUnexplainedWhenTheHostsFaultsEndTheRun) {
  Trace trace = KernelWithMigrations(Migration::kOnDemand, Direction::kDownload, 12 * kMillisecond);
  trace.ranges.clear();
  const PathBreakdown path = Diagnose(Program(trace), {}).diagnosis.critical_path;
  EXPECT_EQ(PartOf(path, "unexplained"), 0);
  EXPECT_EQ(PartOf(path, "link"), 1600 * kMicrosecond);
}

TEST(ManagedMigration, IgnoresPrefetchesEvictionsAndPagesMovedBetweenKernels) {
  for (const Trace& trace :
       {KernelWithMigrations(Migration::kPrefetch, Direction::kUpload, kMillisecond),
        KernelWithMigrations(Migration::kOnDemand, Direction::kDownload, kMillisecond),
        KernelWithMigrations(Migration::kOnDemand, Direction::kUpload, 12 * kMillisecond)}) {
    EXPECT_THAT(DiagnosisOf(trace).findings, ::testing::IsEmpty());
  }
}

TEST(PageableCopy, AllowsForPinningInTheRangeOfAWholeRun) {
  const Script program = Repeat(20, [](SimulatedCuda& cuda, int /*step*/) {
    RunChunk(cuda, SimulatedCuda::kLegacy, kPageable);
  });
  const auto room_above = [](const Diagnosis& diagnosis) {
    return diagnosis.fixed_duration.estimate->high - diagnosis.fixed_duration.estimate->expected;
  };
  // Two buffers of 20 MB.
  EXPECT_NEAR(room_above(OfWholeRun(program)) - room_above(DiagnosisOf(program)), 24 * kMillisecond,
              3 * kMillisecond);
}

}  // namespace
}  // namespace traceanalyze::testing
