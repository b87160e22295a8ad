#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/occupancy.h"
#include "trace/trace.h"

namespace traceanalyze {

// Every segment has the same processes, but numbers only the devices and streams that it uses. This
// gathers them all in one Trace.
class Places {
 public:
  // A segment's numbers in that Trace.
  struct Numbers {
    std::vector<DeviceIndex> devices;
    std::vector<StreamIndex> streams;

    void Renumber(Occupancy& occupancy) const;
  };

  Numbers Add(const Trace& segment, Trace& whole);

 private:
  std::map<std::tuple<std::string, Index, int64_t>, Index> devices_;
  std::map<std::tuple<ProcessIndex, DeviceIndex, int64_t>, Index> contexts_;
  std::map<std::tuple<ContextIndex, int64_t>, Index> streams_;
};

}  // namespace traceanalyze
