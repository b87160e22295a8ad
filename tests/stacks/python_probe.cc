#include <fstream>
#include <thread>

#include "collector/stacks/stack_capture.h"
#include "stacks/journal_bytes.h"

namespace {

traceanalyze::collector::Journal& ProbeJournal() {
  static auto* const journal = new traceanalyze::collector::Journal;
  return *journal;
}

traceanalyze::collector::StackCapture& ProbeCapture() {
  static auto* const capture = new traceanalyze::collector::StackCapture(ProbeJournal());
  return *capture;
}

}  // namespace

extern "C" uint32_t CaptureStack() { return ProbeCapture().Capture(nullptr, nullptr); }

// As a framework does, which has a thread of its own make the call.
extern "C" uint32_t CaptureStackFromWorker() {
  uint32_t id = 0;
  std::thread([&id] { id = ProbeCapture().CaptureEmployer("python_probe"); }).join();
  return id;
}

// Keeps reading whichever Python thread was last seen, as it runs and after it has ended.
extern "C" void StartSpying() {
  std::thread([] {
    for (int round = 0; round < 5000; ++round) ProbeCapture().CaptureEmployer("python_probe");
  }).detach();
}

extern "C" void SaveStacks(const char* file) {
  std::ofstream(file, std::ios::binary) << traceanalyze::testing::FileBytesOf(ProbeJournal());
}
