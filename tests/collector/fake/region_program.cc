// Prints the JSON reports on two regions of itself, a form feed apart, with the fake driver. With
// any argument, it has 4 threads do 25 regions each instead, with a kernel in every one.
#include <traceanalyze/region.h>

#include <iostream>
#include <stdexcept>
#include <thread>
#include <vector>

#include "collector/fake/fake_cuda.h"
#include "collector/fake/fake_work.h"

namespace {

void OverlapRegions() {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      for (int i = 0; i < 25; ++i) {
        const traceanalyze::Region region("request");
        traceanalyze::fake::UploadAndLaunch();
      }
    });
  }
}

void ReportOnRegions() {
  for (const int uploads : {2, 3}) {
    traceanalyze::fake::UploadAndLaunch();
    traceanalyze::Region region("loop");
    for (int i = 0; i < uploads; ++i) traceanalyze::fake::UploadAndLaunch();
    std::cout << region.Report("json") << '\f';
  }
}

}  // namespace

int main(int argc, char**) try {
  cuInit(0);
  argc > 1 ? OverlapRegions() : ReportOnRegions();
} catch (const std::runtime_error& failure) {
  std::cout << "no report: " << failure.what();
}
