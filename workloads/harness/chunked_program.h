#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/time.h"
#include "harness/gpu.h"
#include "harness/workload.h"

namespace traceanalyze::workloads {

// One piece of the data. Consecutive chunks are adjacent in each of the three buffers.
struct Chunk {
  size_t index = 0;
  Word* input = nullptr;
  Word* device = nullptr;
  Word* output = nullptr;
  size_t bytes = 0;
  size_t words = 0;
  Nanos work = 0;                 // How long its kernel takes.
  cudaStream_t stream = nullptr;  // Chunks take the streams in turn.
};

struct Plan {
  HostMemory input = HostMemory::kPinned;
  HostMemory output = HostMemory::kPinned;
  // Where Run does not make these copies, they are made outside the timed part.
  bool uploads = true;
  bool downloads = true;
  // The default makes a kernel about as long as a copy over PCIe 5 x16.
  double work_nanos_per_byte = 0.02;
  unsigned stream_flags = cudaStreamNonBlocking;
};

// A program that takes chunks of words to the GPU, adds to each word and brings them back.
class ChunkedProgram : public Program {
 public:
  explicit ChunkedProgram(const Settings& settings, const Plan& plan = {});

  void Prepare(uint32_t round) override;
  Verification Verify() override;

 protected:
  bool fixed() const { return fixed_; }
  const std::vector<Chunk>& chunks() const { return chunks_; }
  size_t stream_count() const { return streams_.size(); }

  // What a correct run adds to each word.
  virtual Word Added() const { return 1; }

 private:
  bool fixed_;
  Plan plan_;
  size_t bytes_;
  Buffer input_;
  Buffer device_;
  Buffer output_;
  std::vector<Stream> streams_;
  std::vector<Chunk> chunks_;
};

}  // namespace traceanalyze::workloads
