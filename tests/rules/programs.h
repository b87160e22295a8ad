// Runs small programs on the simulated machine, and diagnoses them.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "rules/diagnose.h"
#include "rules/simulated_cuda.h"

namespace traceanalyze::testing {

using Program = std::function<void(SimulatedCuda&)>;

inline constexpr uint64_t kChunk = kMillisecondOfLink;
inline constexpr int kChunks = 8;

// The program, inside a range called "timed" that ends with a wait for the device.
Trace Record(const Program& program, const Hardware& hardware = {});

// Of that range.
Diagnosis DiagnosisOf(const Trace& trace, const DiagnosisOptions& options = {});
Diagnosis DiagnosisOf(const Program& program, const Hardware& hardware = {});
Nanos TimeOf(const Program& program, const Hardware& hardware = {});

std::vector<std::string> WarningsOf(const Diagnosis& diagnosis);
// Null if there is none, not even a note.
const Finding* FindingOf(const Diagnosis& diagnosis, std::string_view rule);
Nanos PartOf(const PathBreakdown& path, std::string_view key);
Nanos SumOf(const PathBreakdown& path);

// `rule` is the faulty program's first warning, the fixed one does not warn of it, and the fixed
// one's time is what was predicted, within 2% of the faulty one's.
::testing::AssertionResult PredictsFix(std::string_view rule, const Program& faulty,
                                       const Program& fixed, const Hardware& hardware = {});
::testing::AssertionResult PredictsFix(std::string_view rule, const Trace& faulty,
                                       const Trace& fixed);

::testing::AssertionResult DoesNotWarnOf(std::string_view rule, const Program& program,
                                         const Hardware& hardware = {});

// Upload, kernel and download, a millisecond each if the copies are pinned.
void RunChunk(SimulatedCuda& cuda, StreamIndex stream, const CopyOptions& copies = {});
// kChunks of those on four streams, with `after_chunk` called after each.
Program Pipeline(const CopyOptions& copies = {},
                 const std::function<void(SimulatedCuda&, StreamIndex)>& after_chunk = {},
                 StreamKind kind = StreamKind::kNonBlocking);

}  // namespace traceanalyze::testing
