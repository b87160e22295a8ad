#include "rules/assumptions.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <charconv>

#include "analysis/replay/reshape.h"
#include "base/error.h"
#include "base/quantity.h"

namespace traceanalyze {
namespace {

[[noreturn]] void RefuseAssumption(std::string_view text, std::string_view why) {
  throw Error(ExitCode::kUsage, absl::StrFormat("cannot assume \"%s\": %s", text, why),
              "Join any of fix=RULE+RULE (or fix=all), streams=N, engines=1 or 2, and "
              "link=RATE (as 25GB/s) with commas, or give paced by itself.");
}

std::vector<std::string> SplitAt(std::string_view text, char separator) {
  return absl::StrSplit(std::string(text), separator);
}

uint32_t ParseCountUpTo(std::string_view term, std::string_view value, uint32_t most) {
  uint32_t count = 0;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), count);
  if (error != std::errc() || end != value.end() || count < 1 || count > most) {
    RefuseAssumption(term, absl::StrFormat("the number must be from 1 to %d", most));
  }
  return count;
}

double ParseLinkRate(std::string_view term, std::string_view value) {
  const double rate = ParseQuantity(value, Dimension::kRate, /*bare_unit=*/1e9).value_or(0);
  if (rate < 1e6 || rate > 1e13) {
    RefuseAssumption(term, "the rate must be from 1MB/s to 10000GB/s");
  }
  return rate;
}

void ParseFixes(std::string_view term, std::string_view value, std::vector<const Rule*>& fixes) {
  for (const std::string& name : SplitAt(value, '+')) {
    const size_t before = fixes.size();
    for (const Rule* rule : AllRules()) {
      if (name == "all" || name == rule->name) fixes.push_back(rule);
    }
    if (fixes.size() == before) RefuseAssumption(term, "there is no rule called \"" + name + "\"");
  }
}

Assumption ParseWhatIf(std::string_view text) {
  Assumption assumption = {.text = std::string(text)};
  for (const std::string& term : SplitAt(text, ',')) {
    const size_t equals = term.find('=');
    const std::string key = equals == std::string::npos ? "fix" : term.substr(0, equals);
    const std::string_view value = std::string_view(term).substr(equals + 1);
    if (key == "fix") {
      ParseFixes(term, value, assumption.fixes);
    } else if (key == "streams" && !assumption.streams) {
      assumption.streams = ParseCountUpTo(term, value, 1024);
    } else if (key == "engines" && !assumption.engines) {
      assumption.engines = ParseCountUpTo(term, value, 2);
    } else if (key == "link" && !assumption.link_bytes_per_second) {
      assumption.link_bytes_per_second = ParseLinkRate(term, value);
    } else {
      RefuseAssumption(term, "\"" + key + "\" is unknown, or given twice");
    }
  }
  return assumption;
}

}  // namespace

Assumptions ParseAssumptions(std::span<const std::string> texts) {
  Assumptions assumptions;
  for (const std::string& text : texts) {
    if (text == "paced") {
      assumptions.is_paced = true;
    } else {
      assumptions.what_ifs.push_back(ParseWhatIf(text));
    }
  }
  return assumptions;
}

void RequireALoop(Index longest_loop) {
  if (longest_loop != kNone) return;
  throw Error(ExitCode::kUsage, "cannot assume that the steps are paced: this trace has no steps",
              "Mark each frame or request with an NVTX range, or leave out --assume paced.");
}

std::vector<WhatIf> Answer(const Assumption& assumption, const Evidence& evidence,
                           std::span<const Fault> faults, const Forecaster& forecaster) {
  const RunModel& model = evidence.model;
  const auto answer = [&](IssueStyle style, std::string_view label) {
    Scenario scenario = {.inferred = assumption.streams || assumption.engines};
    for (const Fault& fault : faults) {
      if (std::ranges::count(assumption.fixes, fault.rule) > 0) scenario.fixes.push_back(fault);
    }
    scenario.reshape = [&](Edit& edit) {
      if (assumption.link_bytes_per_second)
        UseLinkRate(model, *assumption.link_bytes_per_second, edit);
      if (assumption.engines == 1) UseOneEngine(model, style, edit);
      if (assumption.engines == 2) UseTwoEngines(model, edit);
      if (assumption.streams && !DealToStreams(model, *assumption.streams, edit)) {
        throw Error(ExitCode::kUsage,
                    "cannot assume other streams: this trace has no chunks to deal out",
                    "Use streams=N on a program that repeats an upload and the work on it.");
      }
    };
    return WhatIf{assumption.text + std::string(label),
                  forecaster.PredictDuration(scenario, forecaster.ExpectedSaving(scenario))};
  };
  if (assumption.engines != 1) return {answer(IssueStyle::kDepthFirst, "")};
  return {answer(IssueStyle::kDepthFirst, ", issued depth first"),
          answer(IssueStyle::kBreadthFirst, ", issued breadth first")};
}

}  // namespace traceanalyze
