// How busy the link and the multiprocessors were, and with what.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/intervals.h"
#include "program/scope.h"
#include "trace/trace.h"

namespace traceanalyze {

// Some operations, with the plain sum of their durations. A batch counts as each of its copies.
struct Volume {
  uint64_t count = 0;
  uint64_t bytes = 0;
  Nanos duration = 0;

  void Add(const Volume& other);
  double BytesPerSecond() const;  // Zero if they took no time.
};

inline constexpr size_t kCopyDirections = static_cast<size_t>(Direction::kNotACopy);

struct Work {
  std::array<Volume, kCopyDirections> copies;
  Volume pageable_copies;
  Volume kernels;
  Volume memsets;
  Volume communication;  // Those of the kernels that exchange data with other GPUs.

  const Volume& Copies(Direction direction) const { return copies[static_cast<size_t>(direction)]; }
  void Add(const Work& other);
};

// Each is the length of a union of intervals on one device, or the sum of that over devices.
struct BusyTimes {
  Nanos upload = 0;
  Nanos download = 0;
  Nanos kernel = 0;
  Nanos any = 0;              // Any copy, kernel or memset.
  Nanos two_way = 0;          // An upload and a download at once.
  Nanos link_and_kernel = 0;  // An upload or download, and a kernel.
  // A communication kernel spins until the other ranks arrive, so these leave such kernels out.
  Nanos compute = 0;  // Of `kernel`.
  Nanos working = 0;  // Of `any`.
  Nanos hidden = 0;   // Of `link_and_kernel`, less on-demand migrations, for which a kernel stalls.

  void Add(const BusyTimes& other);
  Nanos link() const { return upload + download - two_way; }
  Nanos exposed() const { return link() - hidden; }
};

struct StreamOccupancy {
  StreamIndex stream = 0;
  Work work;
  Nanos busy = 0;
};

// The copies of one direction and kind of memory whose sizes round up to one power of two.
struct SizeClass {
  Direction direction = Direction::kUpload;
  MemoryKind memory = MemoryKind::kUnknown;  // The host's side of an upload or download.
  uint64_t up_to_bytes = 0;
  Volume volume;
};

// Busy time in consecutive bins from the window's start. The last bin may be cut short.
struct BusySeries {
  static constexpr Nanos kMostBins = 200;
  static Nanos BinFor(Interval window) { return (window.duration() - 1) / kMostBins + 1; }

  Nanos bin = 0;
  std::vector<Nanos> upload;
  std::vector<Nanos> download;
  std::vector<Nanos> kernel;
  std::vector<Nanos> compute;  // As in BusyTimes.
};

struct DeviceOccupancy {
  DeviceIndex device = 0;
  Work work;
  BusyTimes busy;
  uint64_t most_copies_at_once = 0;  // Uploads and downloads.
  uint64_t copies_on_compute_channels = 0;
  uint64_t stream_ids = 0;  // Fewer than `streams` where processes use the same number.
  std::vector<StreamOccupancy> streams;
  std::vector<SizeClass> sizes;
  BusySeries series;
};

struct Occupancy {
  Interval window;
  Nanos duration = 0;  // Less than the window's where it is of a phase that recurs.
  Work work;
  BusyTimes busy;
  uint64_t stream_ids = 0;
  std::vector<DeviceOccupancy> devices;  // Only those with work in scope, in the Trace's order.
};

// One pass over the operations, keeping nothing for each of them. A segment counts the operations
// that it owns, and the time that any are busy for within its own.
Occupancy MeasureOccupancy(const Trace& trace, const Scope& scope);
// The same for some operations, in the Trace's order, and the time in which they were issued.
Occupancy MeasureOccupancy(const Trace& trace, std::span<const OpIndex> ops,
                           const IntervalSet& time);

// The kind of memory on the host's side of an upload or download, or else the source's.
MemoryKind HostMemoryOf(const Op& copy);

}  // namespace traceanalyze
