#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "hazards/deep_program.h"
#include "hazards/hazard.h"
#include "hazards/kernel_arguments.h"

namespace traceanalyze {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr uint64_t kDevice = 0x10000;
constexpr uint64_t kHost = 0x90000;
constexpr MemoryRange kChunk = {kDevice, 256};
constexpr MemoryRange kNextChunk = {kDevice + 256, 256};

class HazardsTest : public ::testing::Test, protected testing::DeepProgram {
 protected:
  static constexpr Transfer kStaged = {MemoryKind::kPageable, CallKind::kCopy};
  static constexpr Transfer kShared = {MemoryKind::kPinned, CallKind::kCopyAsync, kHost};

  std::vector<Hazard> Hazards() { return FindHazards(Program(trace())); }

  std::vector<std::string> Found() {
    std::vector<std::string> found;
    for (const Hazard& hazard : Hazards()) {
      found.push_back(hazard.rule + " " + std::string(NameOf(hazard.confidence)));
    }
    return found;
  }

  void RunsLong(OpIndex op) { trace().ops[op].time.end += 10'000; }
  void SeenChanged(OpIndex upload, CallIndex by) {
    trace().memory.uploads.push_back({trace().ops[upload].call, by});
  }

  const StreamIndex a_ = AddStream();
  const StreamIndex b_ = AddStream();
};

TEST_F(HazardsTest, AStagedUploadRacesEvenWhenItEndedInTime) {
  Allocate(kDevice, 256);
  const OpIndex upload = Upload(kLegacy, kChunk, kStaged);
  Kernel(a_, {kDevice});
  EXPECT_THAT(Found(), ElementsAre("staged-upload-race unordered"));
  RunsLong(upload);
  ASSERT_THAT(Found(), ElementsAre("staged-upload-race observed"));

  const Hazard hazard = Hazards().front();
  EXPECT_EQ(hazard.sites.at(0).what, "upload");
  EXPECT_EQ(hazard.sites.at(1).what, "kernel kernel");
  EXPECT_EQ(hazard.buffer->address, kDevice);
  EXPECT_EQ(hazard.buffer->bytes, 256);
  EXPECT_TRUE(hazard.buffer->allocated_at);
  EXPECT_THAT(hazard.caveat, HasSubstr("handed"));
}

TEST_F(HazardsTest, AStagedUploadIsSafeBeforeBlockingStreamsAndOtherBuffers) {
  RunsLong(Upload(kLegacy, kChunk, kStaged));
  Kernel(AddStream(StreamKind::kBlocking), {kDevice});
  Kernel(a_, {kDevice + 256});
  EXPECT_THAT(Found(), IsEmpty());
}

TEST_F(HazardsTest, WithoutAddressesOnlyTimingShowsAStagedUpload) {
  const OpIndex upload = Upload(kLegacy, kChunk, kStaged);
  Kernel(a_, {});
  trace().memory = {};
  EXPECT_THAT(Found(), IsEmpty());
  RunsLong(upload);
  ASSERT_THAT(Found(), ElementsAre("staged-upload-race possible"));
  EXPECT_THAT(Hazards().front().caveat, HasSubstr("--deep"));
  trace().calls.back().thread = 1;
  EXPECT_THAT(Found(), IsEmpty());
}

TEST_F(HazardsTest, BlockingCopiesOrderLaterWork) {
  Upload(kLegacy, kChunk, {MemoryKind::kPinned, CallKind::kCopy});
  Kernel(a_, {kDevice});
  Download(a_, kChunk, {MemoryKind::kPageable, CallKind::kCopyAsync});
  Upload(b_, kChunk);
  EXPECT_THAT(Found(), IsEmpty());
}

TEST_F(HazardsTest, AReloadRacesItsOffloadOnTheHost) {
  Download(a_, kChunk, kShared);
  Upload(b_, kNextChunk, kShared);
  ASSERT_THAT(Found(), ElementsAre("unordered-access unordered"));
  EXPECT_TRUE(Hazards().front().buffer->on_host);
}

TEST_F(HazardsTest, ReadsKernelsAndNeighboursDoNotConflict) {
  Download(a_, kChunk);
  Download(b_, kChunk);
  Kernel(a_, {kHost});
  Kernel(b_, {kHost});
  Upload(a_, kNextChunk);
  Upload(a_, {kDevice + 1024, 4, 100'000, 8});
  Upload(b_, {kDevice + 1028, 4, 1000, 8});
  EXPECT_THAT(Found(), IsEmpty());
}

TEST_F(HazardsTest, ADownloadBesideAKernelIsOnlyPossibleAndNotIfItsArgumentIsConst) {
  Kernel(a_, {kHost, kDevice}, "add(float*, float const*)");
  Download(b_, kChunk);
  EXPECT_THAT(Found(), IsEmpty());
  Kernel(a_, {kDevice, kHost}, "add(float*, float const*)");
  EXPECT_THAT(Found(), ElementsAre("unordered-access possible"));
}

TEST_F(HazardsTest, AMemsetRacesWithAnyCopyButOnlyWithAKernelThatItOverlapped) {
  const OpIndex memset = Memset(a_, kChunk);
  Kernel(b_, {kDevice + 8});
  EXPECT_THAT(Found(), IsEmpty());
  Download(b_, kChunk);
  EXPECT_THAT(Found(), ElementsAre("unordered-access unordered"));
  trace().ops[memset].time.end = trace().ops[memset + 1].time.end;
  EXPECT_THAT(Found(), ElementsAre("unordered-access observed"));
}

TEST_F(HazardsTest, ABasePointerWithAnOffsetIsSilent) {
  Allocate(kDevice, 512);
  for (int round = 0; round < 3; ++round) {
    for (const auto& [stream, chunk] : {std::pair(a_, kChunk), std::pair(b_, kNextChunk)}) {
      RunsLong(Upload(stream, chunk));
      Kernel(stream, {kDevice});
      Download(stream, chunk);
    }
  }
  EXPECT_THAT(Found(), IsEmpty());
}

TEST_F(HazardsTest, AnotherAllocationDoesNotMakeABasePointer) {
  Allocate(kDevice, 256);
  Allocate(kDevice + 256, 256);
  Upload(a_, kChunk);
  Upload(b_, kNextChunk);
  Kernel(b_, {kDevice});
  EXPECT_THAT(Found(), ElementsAre("unordered-access unordered"));
}

TEST_F(HazardsTest, TheEndOfOneChunkIsNotAUseOfTheNext) {
  for (const auto& [stream, chunk] : {std::pair(a_, kChunk), std::pair(b_, kNextChunk)}) {
    Upload(stream, chunk);
    Kernel(stream, {chunk.address, chunk.end()});
  }
  EXPECT_THAT(Found(), IsEmpty());
}

TEST_F(HazardsTest, AnAddressInALargeStructIsWeakEvidenceAndInATableNone) {
  const auto launch_with_struct = [&](size_t pointers, uint16_t bytes) {
    Call(CallKind::kDeviceSync, a_);
    Upload(a_, kChunk);
    Kernel(b_, std::vector<uint64_t>(pointers, kDevice));
    for (Access& access : std::span(trace().memory.accesses).last(pointers)) {
      access.argument = 0;
      access.argument_bytes = bytes;
    }
  };
  launch_with_struct(20, 4000);
  EXPECT_THAT(Found(), IsEmpty());
  launch_with_struct(3, 700);
  EXPECT_THAT(Found(), ElementsAre("unordered-access possible"));
  launch_with_struct(20, 160);
  EXPECT_THAT(Found(), ElementsAre("unordered-access unordered"));
}

TEST_F(HazardsTest, AnUploadsSourceInALargeStructIsNoEvidence) {
  const auto launch_with_struct = [&](uint16_t bytes) {
    Call(CallKind::kDeviceSync, a_);
    Upload(a_, kChunk, kShared);
    Kernel(b_, {kHost});
    trace().memory.accesses.back().argument_bytes = bytes;
  };
  launch_with_struct(700);
  EXPECT_THAT(Found(), IsEmpty());
  launch_with_struct(160);
  EXPECT_THAT(Found(), ElementsAre("unordered-access possible"));
}

TEST_F(HazardsTest, ManyOccurrencesMakeOneHazard) {
  for (int round = 0; round < 100; ++round) {
    Upload(a_, kChunk);
    Kernel(b_, {kDevice});
    Kernel(b_, {kDevice});
    Call(CallKind::kDeviceSync, a_);
  }
  ASSERT_EQ(Hazards().size(), 1);
  EXPECT_EQ(Hazards().front().count, 100);
}

TEST_F(HazardsTest, FreeingAndAllocatingEndABuffersHistory) {
  Upload(a_, kChunk);
  Call(CallKind::kPoolFree, a_);
  Allocate(kDevice, 256, CallKind::kPoolAlloc);
  Upload(b_, kChunk);
  Call(CallKind::kDeviceFree);
  Upload(a_, kChunk);
  EXPECT_THAT(Found(), IsEmpty());
}

TEST_F(HazardsTest, WhatHappenedBetweenCaptureWindowsIsNotHeldAgainstAProgram) {
  Upload(a_, kChunk);
  trace().memory.calls_after_gaps.push_back(trace().ops[Kernel(b_, {kDevice})].call);
  EXPECT_THAT(Found(), IsEmpty());
}

TEST_F(HazardsTest, WithAWaitOnAValueOnlyWhatOverlappedCounts) {
  const OpIndex upload = Upload(a_, kChunk);
  Call(CallKind::kStreamWaitValue, b_);
  Kernel(b_, {kDevice});
  EXPECT_THAT(Found(), IsEmpty());
  RunsLong(upload);
  EXPECT_THAT(Found(), ElementsAre("unordered-access observed"));
}

TEST_F(HazardsTest, AHostFunctionMayReleaseTheHost) {
  const OpIndex upload = Upload(a_, kChunk);
  Call(CallKind::kHostFunction, a_);
  Kernel(b_, {kDevice});
  EXPECT_THAT(Found(), IsEmpty());
  RunsLong(upload);
  EXPECT_THAT(Found(), ElementsAre("unordered-access observed"));
}

TEST_F(HazardsTest, GraphNodesAreOrderedByTheirEdgesAlone) {
  Upload(a_, kChunk);
  Kernel(a_, {});
  Kernel(a_, {kDevice});
  MakeGraphOfLast({{}, {0}, {1}});
  EXPECT_THAT(Found(), IsEmpty());
  trace().graph_nodes[1].predecessors = {};
  ASSERT_THAT(Found(), ElementsAre("unordered-access unordered"));
  EXPECT_THAT(Hazards().front().fix, HasSubstr("edge"));
  trace().graph_nodes[1].edges_known = false;
  EXPECT_THAT(Found(), IsEmpty());
}

TEST_F(HazardsTest, AGraphRacesWithOtherStreams) {
  Upload(b_, kChunk);
  Kernel(a_, {kDevice});
  MakeGraphOfLast({{}});
  EXPECT_THAT(Found(), ElementsAre("unordered-access unordered"));
}

TEST_F(HazardsTest, ASourceThatChangedBeforeItsWaitWasOverwritten) {
  const OpIndex upload = Upload(a_, kChunk, kShared);
  SeenChanged(upload, Call(CallKind::kStreamSync, a_));
  EXPECT_THAT(Found(), ElementsAre("source-overwritten unordered"));
  RunsLong(upload);
  EXPECT_THAT(Found(), ElementsAre("source-overwritten observed"));
  trace().ops[upload].source = MemoryKind::kPageable;
  EXPECT_THAT(Found(), IsEmpty());
}

TEST_F(HazardsTest, ASourceMayChangeAfterAnIndirectWait) {
  const OpIndex upload = Upload(a_, kChunk, kShared);
  Order(a_, b_);
  Call(CallKind::kStreamSync, b_);
  SeenChanged(upload, Call(CallKind::kDeviceSync, a_));
  EXPECT_THAT(Found(), IsEmpty());
}

TEST_F(HazardsTest, TheGpuAndHostFunctionsMayChangeASourceInStreamOrder) {
  const auto upload_between = [&](auto before, auto after) {
    before();
    const OpIndex upload = Upload(a_, kChunk, kShared);
    RunsLong(upload);
    after();
    SeenChanged(upload, Call(CallKind::kStreamSync, a_));
  };
  const auto nothing = [] {};
  upload_between([&] { Download(a_, kNextChunk, kShared); }, nothing);
  upload_between(nothing, [&] { Download(a_, kNextChunk, kShared); });
  upload_between([&] { Kernel(a_, {kHost}); }, nothing);
  upload_between([&] { Call(CallKind::kHostFunction, a_); }, nothing);
  EXPECT_THAT(Found(), IsEmpty());
  upload_between([&] { Download(a_, kNextChunk); }, nothing);
  EXPECT_THAT(Found(), ElementsAre("source-overwritten observed"));
}

TEST_F(HazardsTest, AHostFunctionMayStillBeRunningLongAfterItsCall) {
  Call(CallKind::kHostFunction, a_);
  for (int call = 0; call < 10; ++call) Call(CallKind::kStreamSync, b_);
  const OpIndex upload = Upload(a_, kChunk, kShared);
  RunsLong(upload);
  SeenChanged(upload, Call(CallKind::kStreamSync, a_));
  EXPECT_THAT(Found(), IsEmpty());
}

TEST(KernelArgumentsTest, FindsConstPointersAmongTemplates) {
  constexpr char kName[] =
      "void (anonymous namespace)::f<A<int, 2>, (B)1>(P<int, char const*>, "
      "float const*, void (*)(int, int), float*)";
  for (size_t argument = 0; argument < 5; ++argument) {
    EXPECT_EQ(IsPointerToConst(kName, argument), argument == 1) << argument;
  }
  EXPECT_FALSE(IsPointerToConst("triton_kernel", 0));
}

TEST_F(HazardsTest, OnlyAFreeThatWaitsOrders) {
  Allocate(kHost + 4096, 256, CallKind::kPoolAlloc);
  Upload(a_, kChunk);
  trace().memory.frees_of_null = {Call(CallKind::kDeviceFree)};
  trace().memory.allocations.back().freed_by = Call(CallKind::kDeviceFree);
  const CallIndex release = Call(CallKind::kDeviceFree);
  trace().calls[release].name = trace().strings.Intern("cuMemRelease");
  Download(b_, kChunk);
  EXPECT_THAT(Found(), ElementsAre("unordered-access unordered"));
  trace().calls[release].name = trace().strings.Intern("cuMemFree");
  EXPECT_THAT(Found(), IsEmpty());
}

TEST_F(HazardsTest, ABlockingCopyDoesNotWaitForNonBlockingStreams) {
  Upload(a_, kChunk);
  Download(kLegacy, kNextChunk, {.call = CallKind::kCopy});
  Download(b_, kChunk);
  EXPECT_THAT(Found(), ElementsAre("unordered-access unordered"));
}

TEST_F(HazardsTest, AWaitForAPrimaryContextCoversOnlyItsGreenOnes) {
  Upload(AddStream(StreamKind::kNonBlocking, 1), kChunk);
  Call(CallKind::kDeviceSync, kLegacy);
  Download(a_, kChunk);
  EXPECT_THAT(Found(), ElementsAre("unordered-access unordered"));
  trace().contexts[1].is_green = true;
  EXPECT_THAT(Found(), IsEmpty());
}

TEST_F(HazardsTest, ATouchBeforeAnyWaitIsEarlyEvenIfTheDownloadHadEnded) {
  const OpIndex download = Download(a_, kChunk);
  Order(a_, b_);
  WatchUntilNow(download, /*touched=*/true);
  Call(CallKind::kStreamSync, a_);
  ASSERT_THAT(Found(), ElementsAre("early-read unordered"));
  EXPECT_THAT(Hazards().front().example, HasSubstr("holds a stream, and not the host"));
  trace().processes[0].hides_order = true;
  EXPECT_THAT(Found(), IsEmpty());
  RunsLong(download);
  EXPECT_THAT(Found(), ElementsAre("early-read observed"));
}

TEST_F(HazardsTest, ATouchIsInTimeAfterAnyCallThatCoversTheDownload) {
  const auto touch_after = [&](Transfer how, const std::function<void()>& wait) {
    const OpIndex download = Download(a_, kChunk, how);
    wait();
    WatchUntilNow(download, /*touched=*/true);
  };
  touch_after({}, [&] { Call(CallKind::kStreamSync, a_); });
  touch_after({}, [&] { Call(CallKind::kEventQuery, kNone, Record(a_)); });
  touch_after({}, [&] { Order(a_, b_), Call(CallKind::kStreamSync, b_); });
  touch_after({}, [&] { trace().calls[Call(CallKind::kDeviceSync)].thread = 1; });
  touch_after({}, [&] { Download(a_, kChunk, {.call = CallKind::kCopy}); });
  touch_after({.call = CallKind::kCopy}, [] {});
  touch_after({.host = MemoryKind::kPageable}, [] {});
  WatchUntilNow(Download(a_, kChunk), /*touched=*/false);
  EXPECT_THAT(Found(), IsEmpty());

  touch_after(
      {}, [&] { trace().calls[Call(CallKind::kStreamQuery, a_)].result = CallResult::kNotReady; });
  EXPECT_THAT(Found(), ElementsAre("early-read unordered"));
}

TEST_F(HazardsTest, SaysWhichCopiesWereNotChecked) {
  trace().processes[0].facts.addresses = trace().processes[0].watching.works = true;
  const OpIndex download = Download(a_, kChunk);
  Call(CallKind::kStreamSync, a_);
  WatchUntilNow(download, /*touched=*/false);
  const Nanos duration = std::exchange(trace().memory.watches[0].duration, 1);
  EXPECT_THAT(ListUncheckedRaces(Program(trace())), ElementsAre(HasSubstr("watched 0 of 1")));
  trace().memory.watches[0].duration = duration;
  EXPECT_THAT(ListUncheckedRaces(Program(trace())), IsEmpty());

  Download(a_, kChunk, {.call = CallKind::kCopy});
  Upload(a_, kChunk);
  trace().calls.back().name = trace().strings.Intern("cudaMemcpyBatchAsync");
  Upload(a_, kChunk);
  trace().memory.accesses.resize(trace().memory.accesses.size() - 2);
  EXPECT_THAT(ListUncheckedRaces(Program(trace())),
              ElementsAre(HasSubstr("1 copy was not checked for races"),
                          HasSubstr("1 batch of uploads was not checked for source-overwritten"),
                          HasSubstr("watched 1 of 2 downloads, and none at 1 site")));
}

}  // namespace
}  // namespace traceanalyze
