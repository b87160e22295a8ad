#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/command.h"
#include "readers/input/input.h"
#include "readers/read_trace.h"
#include "segments/analysis.h"
#include "trace/trace.h"

namespace traceanalyze {

// How a command reads traces: whole or a slice, with their calibrations, and with progress on a
// terminal.
class Inputs {
 public:
  // Adds --from, --to, --since and --calibration, which point into this object.
  void AddOptions(std::vector<Option>& options);

  // Adds --segment-size and --threads, for a command that calls Split.
  void AddSegmentOptions(std::vector<Option>& options);

  // Throws Error for an option that makes no sense. Call it before any long work.
  void Check() const;

  Trace Read(std::span<const Input> inputs) const;  // Throws Error.
  // Nothing unless they are a recording that is long enough to be read in segments. The result must
  // not outlive this object. Throws Error.
  std::optional<Segments> Split(std::span<const Input> inputs) const;

 private:
  ReadOptions ForReading() const;
  // Adds what a whole trace and a segment both need before they are analyzed.
  void Complete(std::span<const std::filesystem::path> files, Trace& trace) const;

  std::optional<std::string> from_;
  std::optional<std::string> to_;
  std::optional<std::string> since_;
  std::optional<std::string> calibration_;
  std::optional<uint64_t> segment_size_;
  std::optional<uint64_t> threads_;
};

}  // namespace traceanalyze
