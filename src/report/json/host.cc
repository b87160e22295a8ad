#include "report/json/parts.h"
#include "report/keys.h"

namespace traceanalyze {
namespace {

Json CalledFunctionJson(const CalledFunction& function) {
  Json json = LocationJson(function.where);
  json["duration_ns"] = function.duration;
  return json;
}

Json HostTimeJson(const HostTime& time) {
  Json json = {{"activity", KeyOf(time.activity)}};
  AddMembers(json, LocationJson(time.where));
  json["duration_ns"] = time.duration;
  json["within"] = ListJson(time.within, CalledFunctionJson);
  const bool has_holder = !time.gil_holder.function.empty();
  json["gil_holder"] = has_holder ? LocationJson(time.gil_holder) : Json();
  return json;
}

}  // namespace

Json HostJson(const HostProfile& profile) {
  return {{"host", ListJson(profile.times, HostTimeJson)},
          {"host_samples", {{"count", profile.samples}, {"too_few", profile.too_few_samples}}}};
}

Json LeadJson(const std::optional<HostLead>& lead) {
  Json json = {{"launch_limit", nullptr}, {"loader", nullptr}, {"copying", nullptr}};
  if (lead && lead->launches) {
    json["launch_limit"] = {{"launches", lead->launches->launches},
                            {"duration_ns", lead->launches->duration},
                            {"best_ns", lead->launches->best}};
  }
  if (lead && lead->loader) {
    json["loader"] = {{"name", lead->loader->name}, {"advice", lead->loader->advice}};
  }
  if (lead && lead->copying) {
    json["copying"] = {{"idiom", lead->copying->idiom}, {"advice", lead->copying->advice}};
  }
  return json;
}

}  // namespace traceanalyze
