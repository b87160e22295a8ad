// What a workload is, and the registry of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "base/units.h"

namespace traceanalyze::workloads {

struct Settings {
  size_t size = 8 * kMiB;  // Bytes in a chunk.
  size_t chunks = 16;
  size_t streams = 4;
  bool fixed = false;
};

struct Verification {
  uint64_t checked = 0;
  uint64_t wrong = 0;
};

// One form of a workload, with its buffers and streams. It can be run again and again.
class Program {
 public:
  virtual ~Program() = default;

  // Makes inputs that differ from every earlier round's, so that stale results are wrong.
  virtual void Prepare(uint32_t round) = 0;
  // The timed part. It returns when the GPU is idle.
  virtual void Run() = 0;
  virtual void WarmUp() { Run(); }
  virtual Verification Verify() = 0;
};

template <typename Kind>
std::unique_ptr<Program> Make(const Settings& settings) {
  return std::make_unique<Kind>(settings);
}

struct Workload {
  std::string_view name;
  std::string_view summary;
  std::unique_ptr<Program> (*make)(const Settings&) = nullptr;
  Settings defaults;
  std::string_view rules;      // Those that the faulty form breaks, separated by commas.
  std::string_view hazard;     // The faulty form's race, which may make its results wrong.
  bool deep = false;           // The fault shows only in a --deep recording.
  bool fresh_process = false;  // A process can time only one run of one form.
  void (*before_cuda)(const Settings&) = nullptr;
  std::string_view source;  // Set by Registration.
};

// A constant of this type in a workload's file adds it to the registry.
struct Registration {
  explicit Registration(Workload workload, std::string_view source = __builtin_FILE());
};

// Sorted by source folder and then by file.
const std::vector<Workload>& Workloads();

}  // namespace traceanalyze::workloads
