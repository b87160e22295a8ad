#include "watch/window_analysis.h"

#include <sys/resource.h>

#include <set>
#include <utility>

#include "base/error.h"
#include "base/units.h"
#include "calibration/calibration.h"
#include "calibration/matching.h"
#include "launcher/recording_folder.h"
#include "readers/recording/file.h"
#include "symbols/symbol_file.h"

namespace traceanalyze {
namespace {

namespace fs = std::filesystem;

// A symbol file spares the next analysis from reading the program's binaries. It also gathers
// frames that no window has any more, so it starts anew at a size that few programs' live frames
// reach.
constexpr uintmax_t kMostSymbolBytes = 8 * kMiB;

void FillWorkspace(const std::vector<fs::path>& files, const fs::path& workspace) {
  fs::create_directories(workspace);
  std::set<fs::path> symbols;
  for (const fs::path& file : files) symbols.insert(SymbolFileOf(workspace / file.filename()));
  for (const fs::path& old : std::vector<fs::path>(fs::directory_iterator(workspace), {})) {
    if (!symbols.contains(old) || fs::file_size(old) > kMostSymbolBytes) fs::remove_all(old);
  }
  std::vector<std::string> uuids;
  for (const fs::path& file : files) {
    fs::copy_file(file, workspace / file.filename());
    const std::vector<std::string> own = RecordingFile(file).DeviceUuids();
    uuids.insert(uuids.end(), own.begin(), own.end());
  }
  if (const auto calibration = DefaultCalibrationFile())
    StoreCalibration(*calibration, uuids, workspace);
}

}  // namespace

std::optional<Summary> SummaryIn(const fs::path& folder) {
  try {
    return ReadSummary(Input(folder / kJsonReport));
  } catch (const Error&) {
    return std::nullopt;
  }
}

WindowAnalysis::WindowAnalysis(Window window, const fs::path& workspace,
                               const std::vector<std::string>& options, const HeldSignals& signals)
    : window_(std::move(window)) {
  FillWorkspace(RecordingFilesIn(window_.folder), workspace);
  // That name still works after an upgrade has replaced the file.
  ChildSpec analysis = {.command = {"/proc/self/exe", "analyze", workspace},
                        .output = ChildOutput::kOnlyErrors};
  for (const char* report : {kJsonReport, kHtmlReport, kMetricsReport}) {
    analysis.command.insert(analysis.command.end(), {"-o", workspace / report});
  }
  analysis.command.insert(analysis.command.end(), options.begin(), options.end());
  process_ = StartProgram(analysis, signals);
  setpriority(PRIO_PROCESS, process_, PRIO_MAX);  // The program comes first.
}

}  // namespace traceanalyze
