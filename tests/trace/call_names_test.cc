#include "trace/call_names.h"

#include <gtest/gtest.h>

#include <utility>

namespace traceanalyze {
namespace {

TEST(CallNames, LoseOnlyTheirSuffixes) {
  EXPECT_EQ(PlainCallName("cudaMemcpyAsync_ptsz_v7000"), "cudaMemcpyAsync");
  EXPECT_EQ(PlainCallName("cuMemcpyHtoD_v2_ptds"), "cuMemcpyHtoD");
  EXPECT_EQ(PlainCallName("my_view"), "my_view");
  EXPECT_EQ(PlainCallName(""), "");
}

TEST(CallNames, AreClassifiedAlikeInEveryApi) {
  using enum CallKind;
  const std::pair<const char*, CallKind> cases[] = {
      {"cudaMemcpy2D_v3020", kCopy},         {"hipMemcpyWithStream", kCopy},
      {"cuMemcpyDtoHAsync_v2", kCopyAsync},  {"cudaMemcpyBatchAsync", kCopyAsync},
      {"cuMemsetD8Async", kMemsetAsync},     {"cudaLaunchKernelExC", kLaunch},
      {"hipExtModuleLaunchKernel", kLaunch}, {"cudaLaunchHostFunc", kHostFunction},
      {"cuGraphLaunch", kGraphLaunch},       {"cuCtxSynchronize", kDeviceSync},
      {"cudaMallocManaged", kDeviceAlloc},   {"cudaMallocFromPoolAsync", kPoolAlloc},
      {"cudaMallocHost", kHostPin},          {"cuMemAllocHost_v2", kHostPin},
      {"cudaFreeHost", kHostUnpin},          {"cuMemFreeAsync", kPoolFree},
      {"cuLibraryLoadData", kModuleLoad},    {"cudaGraphAddMemcpyNode", kOther},
      {"cudaHostGetDevicePointer", kOther},  {"Memcpy", kOther},
  };
  for (const auto& [name, kind] : cases) EXPECT_EQ(ClassifyCall(name), kind) << name;
}

TEST(CallNames, BookkeepingNeverQueuesOrWaits) {
  EXPECT_TRUE(IsBookkeepingCall("cudaGetDevice_v3020"));
  EXPECT_TRUE(IsBookkeepingCall("cuKernelGetName"));
  EXPECT_FALSE(IsBookkeepingCall("cudaEventQuery"));
  EXPECT_FALSE(IsBookkeepingCall("cudaSomethingNew"));
}

}  // namespace
}  // namespace traceanalyze
