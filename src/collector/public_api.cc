// A region is a named range that also holds the capture window open. All of a process's regions go
// into its one file, and a report selects one by its name.
#pragma GCC visibility push(default)
#include "traceanalyze/traceanalyze.h"
#pragma GCC visibility pop

#include <dlfcn.h>

#include <atomic>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "collector/collector.h"
#include "collector/run_analyzer.h"

struct traceanalyze_region {
  std::string name;
  uint64_t range = 0;
  std::string report;
  std::string error;
};

namespace traceanalyze::collector {
namespace {

// Starting the driver first leaves just two cases: it has injected the collector, or never will.
// The region's first CUDA call would start it anyway.
void StartDriver() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  if (driver == nullptr) return;
  if (const auto init = reinterpret_cast<decltype(&cuInit)>(dlsym(driver, "cuInit"))) init(0);
}

}  // namespace
}  // namespace traceanalyze::collector

using traceanalyze::collector::Collector;

traceanalyze_region* traceanalyze_begin(const char* name) try {
  static std::atomic<uint64_t> regions = 0;
  auto region = std::make_unique<traceanalyze_region>();
  region->name = (name != nullptr ? name : "") + (" (region " + std::to_string(++regions) + ")");
  if (Collector* collector = Collector::Get()) {
    traceanalyze::collector::StartDriver();
    collector->Start(/*driver_is_running=*/true);
    region->range = collector->StartRegion(region->name);
  }
  return region.release();
} catch (const std::exception&) {
  return nullptr;
}

void traceanalyze_end(traceanalyze_region* region) try {
  Collector* collector = Collector::Get();
  if (region == nullptr || collector == nullptr) return;
  collector->EndRange(std::exchange(region->range, 0));
} catch (const std::exception&) {
  // Out of memory: the range runs on to the recording's end.
}

const char* traceanalyze_report(traceanalyze_region* region, const char* format) try {
  if (region == nullptr) return nullptr;
  traceanalyze_end(region);
  try {
    Collector* collector = Collector::Get();
    if (collector == nullptr) throw std::runtime_error("a forked child cannot use CUDA");
    region->report = traceanalyze::collector::RunAnalyzer(
        {"analyze", "--format", format != nullptr ? format : "text", "--range=" + region->name,
         collector->Checkpoint()});
    return region->report.c_str();
  } catch (const std::runtime_error& failure) {
    region->error = failure.what();
    return nullptr;
  }
} catch (const std::exception&) {
  return nullptr;
}

const char* traceanalyze_error(const traceanalyze_region* region) {
  return region != nullptr ? region->error.c_str() : "out of memory";
}

void traceanalyze_free(traceanalyze_region* region) {
  traceanalyze_end(region);
  delete region;
}
