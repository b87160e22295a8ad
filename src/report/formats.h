// The forms in which a report can be written.
#pragma once

#include <cstdint>
#include <ostream>
#include <span>
#include <string_view>

#include "report/exports/prometheus.h"
#include "report/report.h"
#include "report/text/text.h"

namespace traceanalyze {

struct WriterOptions {
  TextStyle text;
  Labels labels;
};

// How many of the operations a format lists. It takes a whole trace to list all.
enum class OpsListed : uint8_t { kNotAny, kSome, kAll };

struct Format {
  std::string_view name;
  std::string_view extension;  // With its dot.
  OpsListed ops;               // For any, it needs DiagnosisOptions::explain_ops.
  void (*write)(const Report&, const WriterOptions&, std::ostream&);
};

// Text comes first.
std::span<const Format> Formats();

}  // namespace traceanalyze
