#ifndef TRACEANALYZE_REGION_H_
#define TRACEANALYZE_REGION_H_

#include <memory>
#include <stdexcept>
#include <string>

#include "traceanalyze.h"

namespace traceanalyze {

// Records the process's CUDA work from its construction until End, Report or its destruction.
//
//   traceanalyze::Region region("upload loop");
//   RunPipeline();
//   cudaDeviceSynchronize();
//   std::cout << region.Report();
class Region {
 public:
  explicit Region(const std::string& name)
      : region_(traceanalyze_begin(name.c_str()), traceanalyze_free) {}

  void End() { traceanalyze_end(region_.get()); }

  // Wait for the region's GPU work first. Throws std::runtime_error if there is no report.
  std::string Report(const std::string& format = "text") {
    const char* report = traceanalyze_report(region_.get(), format.c_str());
    if (report == nullptr) throw std::runtime_error(traceanalyze_error(region_.get()));
    return report;
  }

 private:
  std::unique_ptr<traceanalyze_region, void (*)(traceanalyze_region*)> region_;
};

}  // namespace traceanalyze

#endif  // TRACEANALYZE_REGION_H_
