// Numba's CUDA target, built in or as its own package.

#include "program/frameworks/framework.h"

namespace traceanalyze {
namespace {

// Numba wraps each NumPy argument of a kernel in a class of this file, which copies it both ways.
Idiom NumbaHostArguments() {
  return {
      .name = "numba-host-argument",
      .signs = {{.file = "cuda/args.py"}},
      .advice = {
          {.remedies = {Remedy::kPin, Remedy::kCopyAsynchronously, Remedy::kWaitLater,
                        Remedy::kPipeline, Remedy::kKeepOnDevice, Remedy::kKeepDeviceMemory},
           .text =
               "a NumPy array that is passed to a Numba kernel is uploaded before every launch and "
               "downloaded after it. Pass a device array, and copy back only what you read.",
           .before = "kernel[blocks, threads](host)",
           .after = "device = cuda.to_device(host)  # Once.\n"
                    "kernel[blocks, threads](device)\n"
                    "device.copy_to_host(host)  # Before reading host.",
           .change = Change::kUnchecked,
           .condition = "the host does not use the array between launches",
           .removes_work = true}}};
}

Idiom NumbaArrays() {
  return {.name = "numba-array",
          .advice = {
              {.remedies = {Remedy::kPin, Remedy::kCopyDirectly, Remedy::kCopyAsynchronously},
               .text = "copy between a pinned array and a device array that you keep, on a stream. "
                       "Numba waits for any copy that is given no stream.",
               .before = "device = cuda.to_device(host)\n"
                         "kernel[blocks, threads](device)\n"
                         "device.copy_to_host(host)",
               .after = "host, stream = cuda.pinned_array(shape, dtype), cuda.stream()  # Once.\n"
                        "device = cuda.device_array(shape, dtype)  # Once.\n"
                        "cuda.to_device(host, stream=stream, to=device)\n"
                        "kernel[blocks, threads, stream](device)\n"
                        "device.copy_to_host(host, stream=stream)\n"
                        "stream.synchronize()  # Before touching host."},
              {.remedies = {Remedy::kPipeline},
               .text = "give each chunk in flight its own device array and its own cuda.stream(), "
                       "and pass that to to_device, to the launch and to copy_to_host."},
              {.remedies = {Remedy::kKeepDeviceMemory},
               .text = "make the device arrays once, with cuda.device_array, and fill them with "
                       "cuda.to_device(host, to=device)."}}};
}

}  // namespace

Framework Numba() {
  return {
      .name = "numba",
      .python_paths = {"numba/", "numba_cuda/"},
      .kernels = {"cudapy::"},
      .functions = {{"numba/cuda/dispatcher.py", "compile", Role::kCompilation}},
      .idioms = {NumbaHostArguments(), NumbaArrays()},
  };
}

}  // namespace traceanalyze
