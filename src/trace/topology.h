// Where things ran: processes and their threads, devices and their contexts and streams.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "trace/facts.h"
#include "trace/host_samples.h"
#include "trace/index.h"
#include "trace/losses.h"
#include "trace/recording_cost.h"

namespace traceanalyze {

// Whether a deep recording could see the host touch the buffers of a process's downloads.
struct Watching {
  bool works = false;
  bool sees_system_calls = false;  // Such as a `write` straight from the buffer.
  std::string refusal;             // Why not, as a clause. Empty if it was never tried.
};

// What is known of the clock that timed a process.
struct ProcessClock {
  Index source = 0;  // The processes of one source and one host share a clock.
  Index era = 0;     // Times of different eras cannot be compared.
  Nanos origin = 0;  // What it read at the Trace's start, as a time since 1970.
  // If collectives aligned it with another's: how far it was moved, and may still be off.
  Nanos shift = 0;
  Nanos error = 0;
};

struct Process {
  std::string host;  // Empty if unknown.
  std::string program;
  int64_t pid = 0;
  std::optional<int> rank;
  // Only the CUDA settings that change scheduling, such as CUDA_LAUNCH_BLOCKING.
  std::map<std::string, std::string> cuda_settings;
  Facts facts;  // Its source's.
  // When it was being recorded, in order. Empty if that was from its first use of CUDA to its end.
  std::vector<Interval> captures;
  bool is_recorded = false;  // By our collector, and not imported.
  bool hides_order = false;  // Its graphs order work by means that the trace does not show.
  HostSampling sampling;
  Watching watching;
  std::optional<RecordingCost> recording_cost;
  int job_size = 0;  // How many ranks its job has; zero if unknown.
  ProcessClock clock;
  LaunchAudit launches;  // In a segment, its losses are yet to be counted.
};

struct Thread {
  ProcessIndex process = 0;
  int64_t id = 0;
};

// How fast the link between host and device moves a flat, pinned copy. Each array holds the
// upload's value and then the download's.
struct LinkRates {
  std::array<double, 2> bytes_per_second = {};  // With the other direction idle.
  std::array<double, 2> two_way_share = {};     // The part of that kept while both run.
  std::array<Nanos, 2> copy_cost = {};          // The engine's time for a copy of no bytes.
};

struct MeasuredLink {
  LinkRates rates;
  bool two_way_measured = false;
};

// One GPU. Numbers are zero and strings empty where the source does not give them.
struct Device {
  std::string host;
  std::string uuid;
  std::string name;
  int64_t id = 0;                  // As the source numbers it; every rank may have a device 0.
  ProcessIndex first_process = 0;  // The first process seen to use it.
  int copy_engines = 0;            // As reported (asyncEngineCount), not as observed.
  int multiprocessors = 0;
  int threads_per_multiprocessor = 0;
  int pcie_generation = 0;
  int pcie_lanes = 0;
  bool integrated = false;  // Shares its memory with the CPU, as on Jetson.
  std::optional<LinkRates> calibration;
  std::optional<MeasuredLink> link_elsewhere;  // As the copies of other segments show it.
};

struct Context {
  ProcessIndex process = 0;
  DeviceIndex device = 0;
  int64_t id = 0;
  bool is_green = false;  // A part of its device's primary context, whose waits cover it.
};

enum class StreamKind : uint8_t {
  kUnknown,
  kBlocking,  // Includes per-thread default streams.
  kNonBlocking,
  kLegacy,
};

struct Stream {
  ContextIndex context = 0;
  DeviceIndex device = 0;  // The context's, repeated because nearly every analysis asks.
  int64_t id = 0;
  StreamKind kind = StreamKind::kUnknown;
  int priority = 0;
};

}  // namespace traceanalyze
