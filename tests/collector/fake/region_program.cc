// Prints the JSON reports on two regions of itself, a form feed apart, with the fake driver.
#include <traceanalyze/region.h>

#include <iostream>
#include <stdexcept>

#include "collector/fake/fake_cuda.h"
#include "collector/fake/fake_work.h"

int main() try {
  cuInit(0);
  for (const int uploads : {2, 3}) {
    traceanalyze::fake::UploadAndLaunch();
    traceanalyze::Region region("loop");
    for (int i = 0; i < uploads; ++i) traceanalyze::fake::UploadAndLaunch();
    std::cout << region.Report("json") << '\f';
  }
} catch (const std::runtime_error& failure) {
  std::cout << "no report: " << failure.what();
}
