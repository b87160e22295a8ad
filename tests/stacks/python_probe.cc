#include <cupti.h>
#include <pthread.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "collector/host/python_scene.h"
#include "collector/stacks/stack_observer.h"
#include "stacks/full_table.h"
#include "stacks/journal_bytes.h"

namespace {

using namespace traceanalyze::collector;

constexpr char kLaunch[] = "cuLaunchKernel";
constexpr char kUpload[] = "cuMemcpyHtoDAsync_v2";

Journal& ProbeJournal() {
  static auto* const journal = new Journal;
  return *journal;
}

StackObserver& ProbeObserver() {
  static auto* const observer = new StackObserver(ProbeJournal());
  return *observer;
}

traceanalyze::format::CallRecord RecordOf(const char* name, const void* arguments = nullptr) {
  const ApiFunction function = FindApiFunction(name).value();
  const CUpti_CallbackData data = {.functionParams = arguments};
  traceanalyze::format::CallRecord record;
  EventLog log(ProbeJournal(), traceanalyze::format::ChunkKind::kEvents);
  ApiCall call = {function, data, record, log};
  ProbeObserver().OnEnter(call);
  return record;
}

uint32_t Probe(const char* name, const void* arguments = nullptr) {
  return RecordOf(name, arguments).stack;
}

uint32_t ProbeFromThread(const char* thread, const char* name, const void* arguments = nullptr) {
  uint32_t id = 0;
  std::thread([&] {
    pthread_setname_np(pthread_self(), thread);
    id = Probe(name, arguments);
  }).join();
  return id;
}

}  // namespace

extern "C" uint32_t CaptureStack() { return Probe(kLaunch); }
extern "C" uint64_t InstructionOfCopy() { return RecordOf(kUpload).instruction; }
extern "C" uint32_t CopyFromXlaThread() { return ProbeFromThread("worker", kUpload); }
extern "C" uint32_t LaunchFromAutogradThread() { return ProbeFromThread("pt_autograd_0", kLaunch); }

extern "C" uint32_t SampleStack() {
  static auto* const scene = new PythonScene(&ProbeObserver().capture());
  return scene->PlaceOf(gettid()).stack;
}
extern "C" void ForgetStacks() {
  traceanalyze::testing::MakeItForget(ProbeObserver().capture().table());
}

extern "C" void AskAboutPointer(const void* array) {
  ProbeObserver().OnPointerQuery(reinterpret_cast<uintptr_t>(array));
}
extern "C" uint32_t UploadFromXlaThread(const void* source, int bytes) {
  const cuMemcpyHtoDAsync_v2_params arguments = {0, source, static_cast<size_t>(bytes)};
  return ProbeFromThread("worker", kUpload, &arguments);
}

// Keeps reading whichever Python thread was last seen, as it runs and after it has ended.
extern "C" void StartSpying() {
  std::thread([] {
    for (int round = 0; round < 5000; ++round) Probe(kUpload);
  }).detach();
}

extern "C" void SaveStacks(const char* file) {
  std::ofstream(file, std::ios::binary) << traceanalyze::testing::FileBytesOf(ProbeJournal());
}
