// Whether uploads and downloads ran at once, and what kept them apart.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/occupancy.h"
#include "trace/trace.h"

namespace traceanalyze {

enum class TwoWayReason : uint8_t {
  kNoCopies,
  kUsed,

  // There is little or nothing to overlap.
  kOnlyUploads,
  kOnlyDownloads,
  kLittleCopying,
  kLittleUploaded,
  kLittleDownloaded,

  // A copy did not run beside the one before it, in the other direction, because...
  kOneEngine,    // one engine serves both,
  kManaged,      // one of them is a migration,
  kPageable,     // the thread was staging that one,
  kSameStream,   // they are in one stream,
  kHostWaited,   // the host waited for that one before it issued this,
  kIssuedLater,  // the host had other things to do first,
  kHeldBack,     // or this one was waiting for other work on the GPU.
};

struct TwoWayUse {
  TwoWayReason reason = TwoWayReason::kNoCopies;
  double share = 0;  // Of the less busy direction's time, in which the other was busy too.
};

// `occupancy` is that of `ops`. `one_engine` has a flag for each device.
TwoWayUse ExplainTwoWayUse(const Trace& trace, std::span<const OpIndex> ops,
                           const Occupancy& occupancy, const std::vector<bool>& one_engine);
// The same, where `why_apart` tells why a device that had much to overlap did not.
TwoWayUse ExplainTwoWayUse(const Occupancy& occupancy,
                           absl::FunctionRef<TwoWayReason(const DeviceOccupancy&)> why_apart);

}  // namespace traceanalyze
