#include <gmock/gmock.h>

#include "rules/programs.h"

namespace traceanalyze::testing {
namespace {

TEST(HostSync, EveryWayOfWaitingStarvesThePipeline) {
  const std::vector<std::function<void(SimulatedCuda&, StreamIndex)>> waits = {
      [](SimulatedCuda& cuda, StreamIndex) { cuda.SynchronizeDevice(); },
      [](SimulatedCuda& cuda, StreamIndex s) { cuda.SynchronizeStream(s); },
      [](SimulatedCuda& cuda, StreamIndex s) { cuda.SynchronizeEvent(cuda.RecordEvent(s)); },
      [](SimulatedCuda& cuda, StreamIndex s) { cuda.PollEvent(cuda.RecordEvent(s)); },
      [](SimulatedCuda& cuda, StreamIndex s) { cuda.Download(s, 4, kBlocking); }};
  for (size_t wait = 0; wait < waits.size(); ++wait) {
    EXPECT_TRUE(PredictsFix("host-sync", Pipeline({}, waits[wait]), Pipeline())) << wait;
  }
}

TEST(HostSync, RecognisesLaunchBlockingByItsTiming) {
  const Trace blocking = Record(Pipeline(), {.launches_block = true});
  EXPECT_EQ(WarningsOf(DiagnosisOf(blocking)).at(0), "host-sync");
  EXPECT_THAT(DiagnosisOf(blocking).findings[0].fix, ::testing::HasSubstr("CUDA_LAUNCH_BLOCKING"));
}

Script ReadLossAfterEachStep(Nanos host_work) {
  return [=](SimulatedCuda& cuda) {
    for (int step = 0; step < kChunks; ++step) {
      cuda.Work(host_work);
      cuda.Launch(SimulatedCuda::kLegacy, 40 * kMillisecond);
      cuda.Download(SimulatedCuda::kLegacy, 4, kPageable);
    }
  };
}

TEST(HostSync, DoesNotCountAWaitForUsefulKernelsAsLost) {
  const Diagnosis diagnosis = DiagnosisOf(ReadLossAfterEachStep(100 * kMicrosecond));
  EXPECT_EQ(diagnosis.verdict.kind, VerdictKind::kCompute);
  const Finding* finding = FindingOf(diagnosis, "host-sync");
  ASSERT_NE(finding, nullptr);
  EXPECT_GT(finding->blocked, 270 * kMillisecond);
  EXPECT_LT(finding->saving.estimate->expected, kMillisecond);
  EXPECT_LT(finding->critical_path, kMillisecond);
}

TEST(HostSync, SavesTheHostWorkThatCouldHaveRunAhead) {
  const Diagnosis diagnosis = DiagnosisOf(ReadLossAfterEachStep(10 * kMillisecond));
  EXPECT_NEAR(diagnosis.findings.at(0).saving.estimate->expected, 70 * kMillisecond, kMillisecond);
}

TEST(HostSync, CountsAReadBackAndItsWaitOnce) {
  const Diagnosis diagnosis = DiagnosisOf(Pipeline({}, [](SimulatedCuda& cuda, StreamIndex stream) {
    cuda.Download(stream, 4, kPageable);
    cuda.SynchronizeStream(stream);
  }));
  const Finding& finding = diagnosis.findings.at(0);
  EXPECT_EQ(finding.count, kChunks - 1);
  ASSERT_EQ(finding.sites.size(), 1);
  EXPECT_NEAR(finding.sites[0].saving.estimate->expected, 14 * kMillisecond, 250 * kMicrosecond);
}

TEST(HostSync, IgnoresTheFinalWaits) {
  const Diagnosis diagnosis = DiagnosisOf([](SimulatedCuda& cuda) {
    Pipeline()(cuda);
    for (StreamIndex stream = 1; stream <= 4; ++stream) cuda.SynchronizeStream(stream);
    cuda.Work(10 * kMillisecond);
  });
  EXPECT_EQ(FindingOf(diagnosis, "host-sync"), nullptr);
}

TEST(HostSync, IgnoresOneWaitBetweenPhases) {
  EXPECT_TRUE(DoesNotWarnOf("host-sync", [](SimulatedCuda& cuda) {
    cuda.Upload(SimulatedCuda::kLegacy, 10 * kChunk);
    cuda.SynchronizeDevice();
    cuda.Work(10 * kMillisecond);
    cuda.Launch(SimulatedCuda::kLegacy, kMillisecond);
  }));
}

TEST(HostSync, IgnoresBackPressureThatKeepsTheGpuFed) {
  EXPECT_TRUE(DoesNotWarnOf("host-sync", [](SimulatedCuda& cuda) {
    const std::vector<StreamIndex> streams = cuda.CreateStreams(4);
    std::vector<CallIndex> done;
    for (size_t chunk = 0; chunk < 16; ++chunk) {
      if (chunk >= 4) cuda.SynchronizeEvent(done[chunk - 4]);
      RunChunk(cuda, streams[chunk % 4]);
      done.push_back(cuda.RecordEvent(streams[chunk % 4]));
    }
  }));
}

TEST(HostSync, IgnoresWaitsOnAnIdleGpu) {
  EXPECT_TRUE(DoesNotWarnOf("host-sync", Pipeline({}, [](SimulatedCuda& cuda, StreamIndex) {
                              cuda.Work(5 * kMillisecond);
                              cuda.SynchronizeDevice();
                            })));
}

struct Churner {
  std::string_view rule;
  CallKind acquire;
  CallKind release;
};

class MemoryChurn : public ::testing::TestWithParam<Churner> {};

TEST_P(MemoryChurn, HoistingRestoresThePipeline) {
  const Script faulty = Pipeline({}, [&](SimulatedCuda& cuda, StreamIndex) {
    cuda.Manage(GetParam().release, 200 * kMicrosecond);
    cuda.Manage(GetParam().acquire, 400 * kMicrosecond);
  });
  EXPECT_TRUE(PredictsFix(GetParam().rule, faulty, Pipeline()));
}

TEST_P(MemoryChurn, IsFoundInALoopOfCopiesAlone) {
  const Diagnosis diagnosis = DiagnosisOf([&](SimulatedCuda& cuda) {
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      cuda.Manage(GetParam().acquire, 5 * kMillisecond);
      cuda.Upload(SimulatedCuda::kLegacy, kChunk);
      cuda.Manage(GetParam().release, kMillisecond);
    }
  });
  EXPECT_EQ(WarningsOf(diagnosis).at(0), GetParam().rule);
}

TEST_P(MemoryChurn, IgnoresSetUpAndTearDown) {
  EXPECT_TRUE(DoesNotWarnOf(GetParam().rule, [&](SimulatedCuda& cuda) {
    for (int buffer = 0; buffer < 8; ++buffer) {
      cuda.Manage(GetParam().acquire, 5 * kMillisecond);
      cuda.Upload(SimulatedCuda::kLegacy, kChunk);
    }
    cuda.Launch(SimulatedCuda::kLegacy, kMillisecond);
    for (int buffer = 0; buffer < 8; ++buffer) cuda.Manage(GetParam().release, kMillisecond);
  }));
}

TEST_P(MemoryChurn, IgnoresLibrariesStartingUpInAFirstPass) {
  EXPECT_TRUE(DoesNotWarnOf(GetParam().rule, [&](SimulatedCuda& cuda) {
    for (int layer = 0; layer < 10; ++layer) {
      cuda.Manage(GetParam().acquire, kMillisecond);
      if (layer % 4 == 1) cuda.Manage(GetParam().release, kSecond);
      cuda.Launch(SimulatedCuda::kLegacy, kMillisecond, {.name = std::to_string(layer)});
    }
  }));
}

TEST_P(MemoryChurn, IgnoresAcquisitionsHiddenBehindTheGpu) {
  EXPECT_TRUE(DoesNotWarnOf(GetParam().rule, Pipeline({}, [&](SimulatedCuda& cuda, StreamIndex) {
                              cuda.Manage(GetParam().acquire, 400 * kMicrosecond);
                            })));
}

INSTANTIATE_TEST_SUITE_P(
    Rules, MemoryChurn,
    ::testing::Values(Churner{"device-alloc", CallKind::kDeviceAlloc, CallKind::kDeviceFree},
                      Churner{"host-pinning", CallKind::kHostPin, CallKind::kHostUnpin}),
    [](const auto& row) { return row.param.acquire == CallKind::kHostPin ? "Host" : "Device"; });

constexpr Hardware kShortQueue = {.queue_depth = 256};

Script LaunchThenWork(int kernels, Nanos each, Nanos host_work) {
  return [=](SimulatedCuda& cuda) {
    for (int kernel = 0; kernel < kernels; ++kernel) cuda.Launch(SimulatedCuda::kLegacy, each);
    cuda.Work(host_work);
  };
}

TEST(QueueFull, DelaysTheHostsOwnWork) {
  EXPECT_TRUE(PredictsFix("queue-full", LaunchThenWork(600, 200 * kMicrosecond, 100 * kMillisecond),
                          LaunchThenWork(60, 2 * kMillisecond, 100 * kMillisecond), kShortQueue));
}

TEST(QueueFull, CostsNothingIfTheHostHasNothingToDo) {
  const Diagnosis diagnosis = DiagnosisOf(LaunchThenWork(600, 200 * kMicrosecond, 0), kShortQueue);
  EXPECT_EQ(diagnosis.verdict.kind, VerdictKind::kCompute);
  ASSERT_NE(FindingOf(diagnosis, "queue-full"), nullptr);
  EXPECT_EQ(FindingOf(diagnosis, "queue-full")->saving.estimate->expected, 0);
}

TEST(QueueFull, IgnoresALongQueueWithRoom) {
  const Diagnosis diagnosis = DiagnosisOf(LaunchThenWork(600, 200 * kMicrosecond, kSecond));
  EXPECT_EQ(FindingOf(diagnosis, "queue-full"), nullptr);
}

TEST(QueueFull, IgnoresASlowLaunchIntoAShortQueue) {
  const Diagnosis diagnosis = DiagnosisOf([](SimulatedCuda& cuda) {
    LaunchThenWork(20, kMillisecond, 0)(cuda);
    cuda.Launch(SimulatedCuda::kLegacy, kMillisecond, {.loading = 5 * kMillisecond});
  });
  EXPECT_EQ(FindingOf(diagnosis, "queue-full"), nullptr);
}

// Twenty kernels, of which the one at `late` is launched as `options` say.
Script WithOneOddLaunch(int late, const KernelOptions& options, Nanos each = kMillisecond / 10) {
  return [=](SimulatedCuda& cuda) {
    for (int kernel = 0; kernel < 20; ++kernel) {
      cuda.Launch(SimulatedCuda::kLegacy, each, kernel == late ? options : KernelOptions{});
    }
  };
}

constexpr KernelOptions kUnloadedKernel = {.name = "late", .loading = 5 * kMillisecond};

TEST(LazyLoading, StallsARunningProgram) {
  EXPECT_TRUE(PredictsFix("lazy-loading", WithOneOddLaunch(10, kUnloadedKernel),
                          WithOneOddLaunch(10, {.name = "late"})));
}

TEST(LazyLoading, IgnoresTheFirstLaunches) {
  EXPECT_TRUE(DoesNotWarnOf("lazy-loading", WithOneOddLaunch(1, kUnloadedKernel)));
}

TEST(LazyLoading, IgnoresASlowLaunchOfALoadedKernel) {
  EXPECT_TRUE(DoesNotWarnOf("lazy-loading", WithOneOddLaunch(10, {.loading = 5 * kMillisecond})));
}

TEST(LazyLoading, IgnoresLoadingHiddenBehindQueuedWork) {
  EXPECT_TRUE(DoesNotWarnOf("lazy-loading", WithOneOddLaunch(10, kUnloadedKernel, kMillisecond)));
}

TEST(LazyLoading, DoesNotBlameTheRecordersOwnStall) {
  Trace trace = Record(WithOneOddLaunch(10, kUnloadedKernel));
  const Interval call = trace.calls[10].time;
  trace.overheads = {{{call.start, call.start + kUnloadedKernel.loading}, 0}};
  const Diagnosis diagnosis = DiagnosisOf(trace);
  EXPECT_THAT(diagnosis.findings, ::testing::IsEmpty());
  EXPECT_EQ(PartOf(diagnosis.critical_path, "recording"), kUnloadedKernel.loading);
}

TEST(DeviceAlloc, SavesTheTimeInWhichAWaitEmptiesThePool) {
  const auto uses_pool = [](Nanos resizing) {
    return Repeat(20, [=](SimulatedCuda& cuda, int /*step*/) {
      cuda.Manage(CallKind::kPoolAlloc, resizing);
      cuda.Launch(SimulatedCuda::kLegacy, 500 * kMicrosecond);
      cuda.Manage(CallKind::kPoolFree, kCallCost);
      cuda.SynchronizeDevice(resizing);
    });
  };
  const Script faulty = uses_pool(300 * kMicrosecond);
  EXPECT_NEAR(FindingOf(DiagnosisOf(faulty), "device-alloc")->saving.estimate->expected,
              TimeOf(faulty) - TimeOf(uses_pool(kCallCost)), 500 * kMicrosecond);
}

TEST(HostSync, IsNoWaitForACheckpointsTensor) {
  const auto downloads_in = [](std::string_view file) {
    return Repeat(10, [=](SimulatedCuda& cuda, int /*step*/) {
      cuda.Launch(SimulatedCuda::kLegacy, 3 * kMillisecond);
      cuda.InFunction(file, "save", [&] {
        cuda.Download(SimulatedCuda::kLegacy, kChunk);
        cuda.SynchronizeStream(SimulatedCuda::kLegacy);
        cuda.Work(3 * kMillisecond);
      });
    });
  };
  EXPECT_TRUE(
      DoesNotWarnOf("host-sync", downloads_in("/env/site-packages/torch/serialization.py")));
  EXPECT_FALSE(DoesNotWarnOf("host-sync", downloads_in("job.py")));
}

}  // namespace
}  // namespace traceanalyze::testing
