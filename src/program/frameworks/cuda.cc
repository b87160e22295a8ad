// CUDA's own interface, as a program in C or C++ calls it.

#include "program/frameworks/framework.h"

namespace traceanalyze {
namespace {

Idiom StreamOrderedPool() {
  return {.name = "stream-ordered-pool",
          .signs = {{.traits = {Trait::kFromPool}}},
          .advice = {
              {.remedies = {Remedy::kKeepDeviceMemory},
               .text = "the pool gives its free memory back at every wait, and must then ask for "
                       "it again. Raise its release threshold, once.",
               .after = "cudaMemPool_t pool;\n"
                        "cudaDeviceGetDefaultMemPool(&pool, device);\n"
                        "uint64_t keep = UINT64_MAX;\n"
                        "cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep);"}}};
}

Idiom CudaScalars() {
  return {.name = "cuda-scalar",
          .signs = {{.traits = {Trait::kDirect, Trait::kScalar}}},
          .advice = {
              {.remedies = {Remedy::kWaitLater},
               .text = "leave this value on the GPU, and pass its address to the kernel that needs "
                       "it. If only the host needs it, collect the values in a device array and "
                       "download that once. If it ends the loop, test it only every few steps.",
               .before = "cudaMemcpy(&value, on_device, sizeof value, cudaMemcpyDeviceToHost);\n"
                         "next<<<blocks, threads>>>(data, value);",
               .after = "next<<<blocks, threads>>>(data, on_device);"}}};
}

Idiom DirectCalls() {
  return {
      .name = "cuda",
      .signs = {{.traits = {Trait::kDirect}}},
      .advice = {
          {.remedies = {Remedy::kPin},
           .text = "allocate these buffers once as pinned memory, or pin those that you have with "
                   "cudaHostRegister. An asynchronous copy then returns at once, so wait for it "
                   "before the host "
                   "next uses that buffer.",
           .before = "float* host = (float*)malloc(bytes);",
           .after = "float* host;\n"
                    "cudaMallocHost(&host, bytes);  // Once. Free it with cudaFreeHost."},
          {.remedies = {Remedy::kCopyAsynchronously},
           .text = "copy pinned memory on the stream that uses the data, and wait only before the "
                   "host touches the buffer.",
           .before = "cudaMemcpy(to, from, bytes, cudaMemcpyDefault);",
           .after = "cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream);\n"
                    "cudaEventRecord(copied, stream);\n"
                    "cudaEventSynchronize(copied);  // Before the host touches its buffer."}}};
}

}  // namespace

Framework Cuda() { return {.idioms = {StreamOrderedPool(), CudaScalars(), DirectCalls()}}; }

}  // namespace traceanalyze
