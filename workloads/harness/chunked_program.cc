#include "harness/chunked_program.h"

namespace traceanalyze::workloads {
namespace {

// Visits a word in every page of a chunk, and its last, which a racing reader misses first.
// Touching every word would take far longer than the run being checked.
template <typename Visit>
void ForEachSample(const Chunk& chunk, Visit visit) {
  constexpr size_t kStride = 1021;
  for (size_t i = 0; i + 1 < chunk.words; i += kStride) visit(i);
  visit(chunk.words - 1);
}

}  // namespace

ChunkedProgram::ChunkedProgram(const Settings& settings, const Plan& plan)
    : fixed_(settings.fixed),
      plan_(plan),
      bytes_(settings.size * settings.chunks),
      input_(AllocateOnHost(bytes_, plan.input)),
      device_(AllocateOnDevice(bytes_)),
      output_(AllocateOnHost(bytes_, plan.output)) {
  for (size_t i = 0; i < settings.streams; ++i) streams_.push_back(MakeStream(plan.stream_flags));
  const size_t words = settings.size / sizeof(Word);
  for (size_t i = 0; i < settings.chunks; ++i) {
    chunks_.push_back({.index = i,
                       .input = &input_[i * words],
                       .device = &device_[i * words],
                       .output = &output_[i * words],
                       .bytes = settings.size,
                       .words = words,
                       .work = static_cast<Nanos>(settings.size * plan.work_nanos_per_byte),
                       .stream = streams_[i % streams_.size()].get()});
  }
}

void ChunkedProgram::Prepare(uint32_t round) {
  constexpr Word kScatter = 0x9e3779b1;  // Odd, so that distinct counts give distinct words.
  Word count = round << 24;
  for (const Chunk& chunk : chunks_) {
    ForEachSample(chunk, [&](size_t i) { chunk.input[i] = ++count * kScatter; });
  }
  if (!plan_.uploads) {
    Check(cudaMemcpy(device_.get(), input_.get(), bytes_, kToDevice));
  }
}

Verification ChunkedProgram::Verify() {
  if (!plan_.downloads) {
    Check(cudaMemcpy(output_.get(), device_.get(), bytes_, kToHost));
  }
  const Word added = Added();
  Verification result;
  for (const Chunk& chunk : chunks_) {
    ForEachSample(chunk, [&](size_t i) {
      ++result.checked;
      result.wrong += chunk.output[i] != chunk.input[i] + added;
    });
  }
  return result;
}

}  // namespace traceanalyze::workloads
