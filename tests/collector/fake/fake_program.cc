// A CUDA program for the fake driver. Each argument is a step, as VERB or VERB=VALUE: see Steps.
#include <nvtx3/nvToolsExt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "collector/fake/fake_cuda.h"
#include "collector/fake/fake_graphs.h"
#include "collector/fake/fake_nccl.h"
#include "collector/fake/fake_work.h"

namespace traceanalyze::fake {
namespace {

using Value = const std::string&;

void Work(Value times) {
  if (cuInit(0) != CUDA_SUCCESS) std::exit(98);
  for (int i = std::stoi(times); i > 0; --i) UploadAndLaunch();
}

void WorkInThreads(Value times) {
  nvtxRangePop();  // Starts NVTX, which is racy, before there are threads.
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = std::stoi(times); i > 0; --i) {
        nvtxRangePushA("step");
        Work("1");
        nvtxRangePop();
      }
    });
  }
}

void WorkInNumberedRanges(Value times) {
  static int requests = 0;
  for (int i = std::stoi(times); i > 0; --i) {
    nvtxRangePushA(("the request with the number " + std::to_string(++requests)).c_str());
    Work("1");
    nvtxRangePop();
  }
}

// Each bit of `path` chooses between two calls, so each path has a stack of its own.
[[gnu::noinline]] void WorkAtEndOf(uint64_t path, int bits) {
  static volatile int side = 0;  // Keeps the two calls apart.
  if (bits == 0) return Work("1");
  if (path % 2 == 0) {
    WorkAtEndOf(path / 2, bits - 1);
    side = 1;
  } else {
    WorkAtEndOf(path / 2, bits - 1);
    side = side + 2;
  }
}

void WorkInNewStacks(Value times) {
  static uint64_t paths = 0;
  for (int i = std::stoi(times); i > 0; --i) WorkAtEndOf(++paths, 48);
}

// Through the driver, and without the kernels' records.
void LaunchKernels(Value times) {
  for (int i = std::stoi(times); i > 0; --i) Call("cuLaunchKernel", nullptr);
}

// The child does `times` of work, if that is not zero, and then runs the exit handlers.
void Fork(Value times) {
  const pid_t child = fork();
  if (child == 0) {
    nvtxRangePushA("in the child");
    if (times != "0") Work(times);
    std::exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (status != 0) std::exit(99);
}

// Waits for a shell command to succeed, so that tests need not guess how long things take.
void Await(Value command) {
  while (std::system(command.c_str()) != 0) usleep(20'000);
}

void AwaitInACall(Value command) {
  Call("cudaDeviceSynchronize_v3020", nullptr, [&](uint32_t) { Await(command); });
}

void UseEveryKindOfRange(Value) {
  const nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  nvtxEventAttributes_t attributes = {.version = NVTX_VERSION,
                                      .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                      .messageType = NVTX_MESSAGE_TYPE_REGISTERED};
  attributes.message.registered = nvtxDomainRegisterStringA(domain, "registered");
  nvtxDomainRangePushEx(domain, &attributes);
  nvtxRangePushW(L"wide \u00e9\u20ac\U0001F600");
  nvtxDomainRangePop(domain);  // Each domain has a stack of its own.
  const nvtxRangeId_t range = nvtxRangeStartA("ended elsewhere");
  nvtxRangePop();
  nvtxRangePop();  // One too many.
  std::jthread([range] { nvtxRangeEnd(range); }).join();
}

// A server's loop, until the file "stop" exists. While "fault" does, each step allocates and frees.
void Serve(Value /*unused*/) {
  const auto call_slowly = [](const char* name) {
    static void* memory = nullptr;
    const cudaMalloc_v3020_params arguments = {&memory, 1};
    Call(name, &arguments, [](uint32_t) { usleep(3000); });
  };
  while (access("stop", F_OK) != 0) {
    const bool is_faulty = access("fault", F_OK) == 0;
    if (is_faulty) call_slowly("cudaMalloc_v3020");
    Work("1");
    if (is_faulty) call_slowly("cudaFree_v3020");
    usleep(1000);
  }
}

std::map<std::string, std::function<void(Value)>> Steps(const char* self) {
  return {
      {"work", Work},
      {"launch", LaunchKernels},
      {"serve", Serve},
      {"new-stacks", WorkInNewStacks},
      {"requests", WorkInNumberedRanges},
      {"threads", WorkInThreads},
      {"one-of-each", [](Value) { DoOneOfEach(); }},
      {"graph", [](Value nodes) { BuildGraph(nodes, "cuGraphInstantiateWithFlags"); }},
      {"graph-in-a-thread",
       [](Value nodes) { std::jthread(BuildGraph, nodes, "cuGraphInstantiateWithFlags").join(); }},
      {"unseen-graph", [](Value nodes) { BuildGraph(nodes, "cudaGetDevice_v3020"); }},
      {"replay", [](Value) { ReplayGraph(); }},
      {"replay-slowly", [](Value) { ReplayGraphSlowly(std::chrono::milliseconds(100)); }},
      {"replay-until-released", [](Value) { ReplayGraphSlowly(std::chrono::hours(1)); }},
      {"release", [](Value) { ReleaseSlowReplay(); }},
      {"switch-node", [](Value) { Call("cuGraphNodeSetEnabled", nullptr); }},
      {"forever", [](Value) { LaunchForever(); }},
      {"reset", [](Value) { Call("cudaDeviceReset_v3020", nullptr); }},
      {"start", [](Value) { Call("cudaProfilerStart_v4000", nullptr); }},
      {"stop", [](Value) { Call("cudaProfilerStop_v4000", nullptr); }},
      {"push", [](Value name) { nvtxRangePushA(name.c_str()); }},
      {"pop", [](Value) { nvtxRangePop(); }},
      {"ranges", UseEveryKindOfRange},
      {"nccl", [](Value) { UseNccl(); }},
      {"other-client", [](Value) { TakeOverBuffers(); }},
      {"print", [](Value text) { std::puts(text.c_str()), std::fflush(stdout); }},
      {"await", Await},
      {"await-in-a-call", AwaitInACall},
      {"chdir", [](Value folder) { std::ignore = chdir(folder.c_str()); }},
      {"fork", Fork},
      {"exec", [self](Value step) { execl(self, self, step.c_str(), nullptr); }},
      {"exit", [](Value status) { std::exit(std::stoi(status)); }},
      {"_exit", [](Value status) { _exit(std::stoi(status)); }},
      {"raise", [](Value signal) { std::raise(std::stoi(signal)); }},
      {"signal-parent", [](Value signal) { kill(getppid(), std::stoi(signal)); }},
      {"busy-thread",
       [](Value) {
         std::thread([] {
           while (true) Work("1");
         }).detach();
       }},
  };
}

}  // namespace
}  // namespace traceanalyze::fake

int main(int argc, char** argv) {
  const auto steps = traceanalyze::fake::Steps(argv[0]);
  for (int i = 1; i < argc; ++i) {
    const std::string step = argv[i];
    const size_t equals = step.find('=');
    steps.at(step.substr(0, equals))(step.substr(equals + 1));
  }
}
