#include <pthread.h>

#include <fstream>
#include <thread>

#include "collector/stacks/stack_capture.h"
#include "stacks/journal_bytes.h"

namespace {

using traceanalyze::collector::ApiRole;

traceanalyze::collector::Journal& ProbeJournal() {
  static auto* const journal = new traceanalyze::collector::Journal;
  return *journal;
}

uint32_t Probe(ApiRole role) {
  static auto* const capture = new traceanalyze::collector::StackCapture(ProbeJournal());
  return capture->Capture(role, nullptr, nullptr).id;
}

uint32_t ProbeFromThread(const char* name, ApiRole role) {
  uint32_t id = 0;
  std::thread([&] {
    pthread_setname_np(pthread_self(), name);
    id = Probe(role);
  }).join();
  return id;
}

}  // namespace

extern "C" uint32_t CaptureStack() { return Probe(ApiRole::kLaunch); }
extern "C" uint32_t CopyFromXlaThread() { return ProbeFromThread("worker", ApiRole::kCopy); }
extern "C" uint32_t LaunchFromAutogradThread() {
  return ProbeFromThread("pt_autograd_0", ApiRole::kLaunch);
}

// Keeps reading whichever Python thread was last seen, as it runs and after it has ended.
extern "C" void StartSpying() {
  std::thread([] {
    for (int round = 0; round < 5000; ++round) Probe(ApiRole::kCopy);
  }).detach();
}

extern "C" void SaveStacks(const char* file) {
  std::ofstream(file, std::ios::binary) << traceanalyze::testing::FileBytesOf(ProbeJournal());
}
