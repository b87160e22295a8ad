#include "report/formats.h"

#include <array>

#include "report/exports/op_rows.h"
#include "report/exports/perfetto.h"
#include "report/html/html.h"
#include "report/json/json.h"

namespace traceanalyze {
namespace {

template <void (*kWrite)(const Report&, std::ostream&)>
void WithoutOptions(const Report& report, const WriterOptions& /*options*/, std::ostream& out) {
  kWrite(report, out);
}

void WriteStyledText(const Report& report, const WriterOptions& options, std::ostream& out) {
  WriteText(report, options.text, out);
}

void WriteQuotingHtml(const Report& report, const WriterOptions& options, std::ostream& out) {
  WriteHtml(report, options.text.source_roots, out);
}

void WriteLabelledMetrics(const Report& report, const WriterOptions& options, std::ostream& out) {
  WritePrometheus(report, options.labels, out);
}

}  // namespace

std::span<const Format> Formats() {
  static constexpr std::array kFormats = {
      Format{"text", ".txt", OpsListed::kNotAny, WriteStyledText},
      Format{"json", ".json", OpsListed::kNotAny, WithoutOptions<WriteJson>},
      Format{"html", ".html", OpsListed::kSome, WriteQuotingHtml},
      Format{"perfetto", ".perfetto.json", OpsListed::kAll, WithoutOptions<WritePerfetto>},
      Format{"csv", ".csv", OpsListed::kAll, WithoutOptions<WriteCsv>},
      Format{"ndjson", ".ndjson", OpsListed::kAll, WithoutOptions<WriteNdjson>},
      Format{"prometheus", ".prom", OpsListed::kNotAny, WriteLabelledMetrics},
  };
  return kFormats;
}

}  // namespace traceanalyze
