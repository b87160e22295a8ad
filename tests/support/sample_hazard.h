#pragma once

#include <string>

#include "hazards/hazard.h"

namespace traceanalyze::testing {

// A hazard with every part present.
inline Hazard SampleHazard(HazardConfidence confidence, const std::string& function = "reload") {
  const SourceLocation location = {"/src/cache.cu", 12, function};
  const CallSite site = {"cudaMemcpyAsync", location, "", {location}};
  return {"unordered-access",
          confidence,
          "a download and an upload share a buffer",
          3,
          {{site, "download", {10, 20}, 0}, {site, "upload", {15, 30}, kNone}},
          HazardBuffer{0x7f00, 4096, true, site},
          "They overlapped for 5 ns.",
          "It is only a sample.",
          "Wait for an event."};
}

}  // namespace traceanalyze::testing
