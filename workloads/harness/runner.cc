#include "harness/runner.h"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "harness/gpu.h"

namespace traceanalyze::workloads {
namespace {

// A form of a workload that is set up and warm.
class Contender {
 public:
  Contender(const Workload& workload, const Settings& settings)
      : workload_(workload), settings_(settings), program_(workload.make(settings)) {
    program_->Prepare(++round_);
    nvtxRangePushA("warm-up");
    program_->WarmUp();
    nvtxRangePop();
  }

  void TimeOneRun() {
    program_->Prepare(++round_);
    nvtxRangePushA("timed");
    const Nanos start = HostClock();
    program_->Run();
    const Nanos time = HostClock() - start;
    nvtxRangePop();

    const Verification result = program_->Verify();
    const std::string form = settings_.fixed ? "fixed" : "faulty";
    std::cout << "workload=" << workload_.name << " form=" << form << " size=" << settings_.size
              << " chunks=" << settings_.chunks << " streams=" << settings_.streams
              << " time_ns=" << time << " checked=" << result.checked << " wrong=" << result.wrong
              << std::endl;
    const bool races = !settings_.fixed && !workload_.hazard.empty();
    if (result.wrong > 0 && !races) {
      throw Error(ExitCode::kGateFailed,
                  "the " + form + " form computed wrong results, although it has no race",
                  "Report this as a bug, with the GPU's name and the driver's version.");
    }
  }

 private:
  const Workload& workload_;
  Settings settings_;
  std::unique_ptr<Program> program_;
  uint32_t round_ = 0;
};

}  // namespace

void RunWorkload(const Workload& workload, const Settings& settings, size_t comparisons) {
  if (workload.before_cuda != nullptr) workload.before_cuda(settings);
  CountGpus();

  std::vector<Contender> contenders;
  for (const bool fixed : {false, true}) {
    Settings form = settings;
    form.fixed = fixed;
    if (comparisons > 0 || fixed == settings.fixed) contenders.emplace_back(workload, form);
  }
  for (size_t i = 0; i < std::max<size_t>(comparisons, 1); ++i) {
    for (Contender& contender : contenders) contender.TimeOneRun();
  }
}

}  // namespace traceanalyze::workloads
