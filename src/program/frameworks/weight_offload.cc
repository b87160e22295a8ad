// The hooks with which Accelerate and Diffusers run a model whose weights do not fit on the GPU.

#include "program/frameworks/framework.h"

namespace traceanalyze {
namespace {

Idiom OffloadHooks() {
  return {.name = "offload-hooks",
          .signs = {{.file = "accelerate/hooks.py", .function = "pre_forward"},
                    {.file = "accelerate/hooks.py", .function = "post_forward"},
                    {.file = "diffusers/hooks/group_offloading.py"}},
          .advice = {{.remedies = {Remedy::kPin, Remedy::kCopyAsynchronously, Remedy::kWaitLater,
                                   Remedy::kPipeline, Remedy::kBatchCopies, Remedy::kKeepOnDevice,
                                   Remedy::kKeepDeviceMemory},
                      .text = "an offload hook moves these weights for every pass. Keep more of "
                              "the model on the GPU, with a larger max_memory or by quantizing it. "
                              "In Diffusers, enable_group_offload(..., use_stream=True) uploads "
                              "the next layers from pinned memory while these compute.",
                      .change = Change::kRestructure,
                      .condition = "more weights stay on the GPU, or are fetched ahead",
                      .removes_work = true}}};
}

}  // namespace

Framework WeightOffload() { return {.idioms = {OffloadHooks()}}; }

}  // namespace traceanalyze
