// Analyzes a recording that is too long to hold. Its segments are diagnosed one by one, their
// figures are added up, and the conclusions are drawn from the sums as they are from a whole trace.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "report/report.h"

namespace traceanalyze {

struct Segments {
  size_t count = 0;
  size_t threads = 1;  // Each holds one segment at a time.
  std::function<Trace(size_t)> read;
};

// Shows `use` the report, which lives only that long. With `options.explain_ops`, it has a
// close-up. Throws Error as MakeReport does.
void ReportOnSegments(const Segments& segments, const std::optional<std::string>& range,
                      const DiagnosisOptions& options, absl::FunctionRef<void(const Report&)> use);

}  // namespace traceanalyze
