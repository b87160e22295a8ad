#include "readers/recording/recording.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "format/chunks.h"
#include "readers/imports.h"
#include "support/program.h"

namespace traceanalyze::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Recordings of tests/gpu/programs/ordering.cu on an H200.
std::filesystem::path OrderingFixture(const std::string& cupti) {
  return SourceRoot() / ("tests/fixtures/recording-v1/ordering-cupti-" + cupti + ".tarec");
}

class RealRecording : public ::testing::TestWithParam<const char*> {
 protected:
  std::vector<Call> CallsOf(CallKind kind) const {
    std::vector<Call> calls(trace_.calls.begin(), trace_.calls.end());
    std::erase_if(calls, [&](const Call& call) { return call.kind != kind; });
    return calls;
  }

  std::string ShortName(const Op& op) const {
    const std::string_view name = trace_.strings[op.name];
    const size_t start = name.rfind(':') + 1;
    return op.name == 0 ? "copy" : std::string(name.substr(start, name.rfind('(') - start));
  }

  const Trace trace_ = ReadPath(OrderingFixture(GetParam()));
};

INSTANTIATE_TEST_SUITE_P(Cupti, RealRecording, ::testing::Values("12.4", "12.9", "13.0"));

TEST_P(RealRecording, IsWhole) {
  EXPECT_FALSE(trace_.losses.Any());
  EXPECT_EQ(trace_.sources.at(0).producer, std::string("CUPTI ") + GetParam());
  EXPECT_EQ(trace_.devices.at(0).multiprocessors, 132);
  EXPECT_EQ(trace_.ranges.size(), 2);
  ASSERT_EQ(trace_.ops.size(), 15);
  for (const Op& op : trace_.ops) EXPECT_NE(op.call, kNone);
  EXPECT_EQ(trace_.ops[1].row_bytes, 64);
}

TEST_P(RealRecording, BindsWaitsToTheirRecordAndIgnoresCapturedOnes) {
  ASSERT_EQ(CallsOf(CallKind::kEventRecord).size(), 1);
  ASSERT_EQ(CallsOf(CallKind::kHostFunction).size(), 1);
  for (const auto kind :
       {CallKind::kStreamWaitEvent, CallKind::kEventSync, CallKind::kEventQuery}) {
    const std::vector<Call> calls = CallsOf(kind);
    ASSERT_EQ(calls.size(), 1);
    const Call& record = trace_.calls.at(calls[0].event_record);
    EXPECT_EQ(trace_.streams.at(record.stream).kind, StreamKind::kBlocking);
  }
  const Stream& waiting = trace_.streams.at(CallsOf(CallKind::kStreamWaitEvent)[0].stream);
  EXPECT_EQ(waiting.kind, StreamKind::kNonBlocking);
  EXPECT_EQ(waiting.priority, -1);
  EXPECT_EQ(trace_.streams.at(CallsOf(CallKind::kStreamQuery).at(0).stream).kind,
            StreamKind::kLegacy);
}

TEST_P(RealRecording, HasGraphEdgesThatPassThroughAHostNode) {
  std::map<Index, std::string> names;
  for (const Op& op : trace_.ops) {
    if (op.graph_node != kNone) names[op.graph_node] = ShortName(op);
  }
  std::set<std::string> edges;
  for (const auto& [node, name] : names) {
    EXPECT_TRUE(trace_.graph_nodes[node].edges_known);
    for (const Index before : trace_.graph_nodes[node].predecessors) {
      edges.insert(names.at(before) + ">" + name);
    }
  }
  EXPECT_THAT(edges,
              ElementsAre("Left>Join", "Right>copy", "Root>Left", "Root>Right", "copy>Join"));
}

// Every changed file must give a clear error, or a trace that is marked and holds nothing new.
void ExpectMarkedOrRefused(const ScratchFolder& folder, std::string_view bytes,
                           const Trace& whole) {
  try {
    const Trace trace = ReadPath(folder.Write("changed.tarec", bytes));
    EXPECT_TRUE(trace.losses.Any());
    EXPECT_THAT(trace.ops.size(), ::testing::AnyOf(0, whole.ops.size()));
  } catch (const Error& error) {
    EXPECT_THAT(error.what(), ::testing::AnyOf(HasSubstr("cut off"), HasSubstr("format")));
  }
}

// Of tests/gpu/programs/replaying_threads.cu on an H200.
TEST(Recording, CountsTheNodesOfGraphsThatWereTimedAsAWhole) {
  const Trace trace = ReadPath(SourceRoot() / "tests/fixtures/recording-v1/whole-graphs.tarec");
  EXPECT_FALSE(trace.losses.Any());
  uint64_t kernels = 0;
  uint64_t memsets = 0;
  for (const Op& op : trace.ops) {
    kernels += trace.KernelsIn(op);
    memsets += trace.MemsetsIn(op);
    EXPECT_EQ(op.is_whole_graph, trace.calls.at(op.call).kind == CallKind::kGraphLaunch);
  }
  EXPECT_EQ(kernels, 4 * 400 * 9);
  EXPECT_EQ(memsets, 4 * 401);
  EXPECT_TRUE(trace.processes.at(0).recording_cost);
}

// One window of watch on tests/gpu/programs/server.cu on an H200, with its paths rewritten.
TEST(Recording, ReadsAPartAloneWhoseRangesCarryTheirNames) {
  const Trace trace = ReadPath(SourceRoot() / "tests/fixtures/recording-v1/watched-window");
  EXPECT_FALSE(trace.losses.Any());
  constexpr size_t kRequests = 671;
  EXPECT_EQ(trace.ops.size(), kRequests * 5);
  ASSERT_EQ(trace.ranges.size(), kRequests);
  for (size_t request = 0; request < kRequests; ++request) {
    ASSERT_EQ(trace.strings[trace.ranges[request].name],
              "request " + std::to_string(15522 + request));
  }
}

TEST(Recording, CutOrDamagedAtAnyByteIsMarkedOrRefused) {
  const ScratchFolder folder;
  const Trace whole = ReadPath(OrderingFixture("13.0"));
  const std::string bytes = ReadFile(OrderingFixture("13.0"));
  for (size_t i = 0; i < bytes.size() && !HasFailure(); ++i) {
    SCOPED_TRACE(i);
    ExpectMarkedOrRefused(folder, std::string_view(bytes).substr(0, i), whole);
    std::string damaged = bytes;
    damaged[i] = static_cast<char>(damaged[i] ^ 1 << i % 8);
    ExpectMarkedOrRefused(folder, damaged, whole);
  }
}

TEST(Recording, ANewerFormatIsRefusedByName) {
  EXPECT_THAT(RefusalOf(format::FileEncoder::Header(7)),
              HasSubstr("has recording format 7, and this traceanalyze reads up to 1"));
}

TEST(Recording, IsKnownByContentAndAloneInItsFolder) {
  const ScratchFolder folder;
  folder.Write("renamed", ReadFile(OrderingFixture("13.0")));
  folder.Write("report.json", "{}");
  const Trace trace = ReadPath(folder.path());
  EXPECT_EQ(trace.ops.size(), 15);
  EXPECT_THAT(trace.notes, ::testing::IsEmpty());
}

class MadeRecording : public ::testing::Test {
 protected:
  Trace Read() {
    format::FileEncoder file;
    std::string bytes = format::FileEncoder::Header();
    bytes += file.Chunk(format::ChunkKind::kEvents, events_);
    bytes += file.Chunk(format::ChunkKind::kActivities, activities_);
    definitions_.Add(format::EndRecord{});
    return ReadContents(bytes + file.Chunk(format::ChunkKind::kDefinitions, definitions_));
  }

  void RunNode(uint64_t node) {
    definitions_.Add(format::GraphNodeRecord{.id = node});
    activities_.Add(format::KernelRecord{.start = 1, .placement = {.graph_node = node}});
  }

  format::Encoder definitions_;
  format::Encoder events_;
  format::Encoder activities_;
};

TEST_F(MadeRecording, ALaunchWithoutItsKernelIsALoss) {
  definitions_.Add(format::StringRecord{1}, "cudaLaunchKernel");
  events_.Add(format::CallRecord{.start = 1, .name = 1});
  events_.Add(format::CallRecord{.start = 2, .name = 1, .result = 1});
  EXPECT_EQ(Read().losses[Loss::kDroppedRecords], 1);
}

TEST_F(MadeRecording, ADeviceFindsItsLinkByUuid) {
  definitions_.Add(format::LinkRecord{.generation = 4, .lanes = 8}, "abcdefghijklmnop");
  definitions_.Add(format::LinkRecord{.generation = 5, .lanes = 16}, "another GPU's id");
  definitions_.Add(format::DeviceRecord{.compute_capability = 87}, "abcdefghijklmnop");
  RunNode(1);
  const Device device = Read().devices.at(0);
  EXPECT_EQ(device.pcie_generation, 4);
  EXPECT_EQ(device.pcie_lanes, 8);
  EXPECT_TRUE(device.integrated);
}

TEST_F(MadeRecording, ARemovedEdgeIsGone) {
  RunNode(1);
  RunNode(2);
  definitions_.Add(format::GraphEdgeRecord{.from = 1, .to = 2});
  definitions_.Add(format::GraphEdgeRecord{.from = 1, .to = 2, .removed = 1});
  const Trace trace = Read();
  EXPECT_TRUE(trace.graph_nodes.at(1).edges_known);
  EXPECT_THAT(trace.graph_nodes.at(1).predecessors, ::testing::IsEmpty());
}

TEST_F(MadeRecording, NestedGraphsHaveUnknownEdges) {
  RunNode(uint64_t{1} << 32);
  RunNode(uint64_t{2} << 32);
  const Trace trace = Read();
  EXPECT_FALSE(trace.graph_nodes.at(0).edges_known);
  EXPECT_FALSE(trace.graph_nodes.at(1).edges_known);
}

struct FromTheFuture {
  static constexpr auto kType = static_cast<format::RecordType>(31);
  uint64_t value = 5;
};

TEST_F(MadeRecording, UnknownRecordTypesAreSkipped) {
  activities_.Add(FromTheFuture{}, "text");
  RunNode(1);
  const Trace trace = Read();
  EXPECT_EQ(trace.ops.size(), 1);
  EXPECT_FALSE(trace.losses.Any());
}

}  // namespace
}  // namespace traceanalyze::testing
