#include "hazards/hazard.h"

namespace traceanalyze {

std::string_view NameOf(HazardConfidence confidence) {
  if (confidence == HazardConfidence::kObserved) return "observed";
  return confidence == HazardConfidence::kUnordered ? "unordered" : "possible";
}

std::vector<Hazard> FindHazards(const Trace& /*trace*/, const Scope& /*scope*/) { return {}; }

}  // namespace traceanalyze
