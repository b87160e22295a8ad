#include <fstream>

#include "collector/stacks/stack_capture.h"
#include "stacks/journal_bytes.h"

namespace {

traceanalyze::collector::Journal& ProbeJournal() {
  static auto* const journal = new traceanalyze::collector::Journal;
  return *journal;
}

}  // namespace

extern "C" uint32_t CaptureStack() {
  static auto* const capture = new traceanalyze::collector::StackCapture(ProbeJournal());
  return capture->Capture(nullptr, nullptr);
}

extern "C" void SaveStacks(const char* file) {
  std::ofstream(file, std::ios::binary) << traceanalyze::testing::FileBytesOf(ProbeJournal());
}
