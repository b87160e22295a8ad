#include "report/formats.h"

#include <array>

#include "report/json.h"

namespace traceanalyze {
namespace {

template <void (*kWrite)(const Report&, std::ostream&)>
void WithoutOptions(const Report& report, const WriterOptions& /*options*/, std::ostream& out) {
  kWrite(report, out);
}

void WriteStyledText(const Report& report, const WriterOptions& options, std::ostream& out) {
  WriteText(report, options.text, out);
}

}  // namespace

std::span<const Format> Formats() {
  static constexpr std::array kFormats = {
      Format{"text", ".txt", false, WriteStyledText},
      Format{"json", ".json", false, WithoutOptions<WriteJson>},
  };
  return kFormats;
}

}  // namespace traceanalyze
