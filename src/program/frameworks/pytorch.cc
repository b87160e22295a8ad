// PyTorch, with the ranges of its profiler and of emit_nvtx.

#include "program/frameworks/framework.h"

namespace traceanalyze {

Framework Pytorch() {
  return {
      .name = "torch",
      .python_paths = {"torch/", "torchvision/", "torchaudio/", "triton/", "<eval_with_key>"},
      .generated_files = {"/torchinductor_"},
      .namespaces = {"at::", "c10::", "torch::"},
      .headers = {"/include/ATen/", "/include/c10/", "/include/torch/"},
      .native_libraries = {"libtorch", "libc10"},
      .kernels = {"at::native::", "at_cuda_detail::", "triton_poi_", "triton_red_"},
      .functions =
          {
              {"torch/optim/", "step", Role::kOptimizer},
              // It wraps the step of every optimizer, whoever wrote that.
              {"torch/optim/optimizer.py", "wrapper", Role::kOptimizer},
              {"torch/nn/modules/module.py", "_call_impl", Role::kModel},
              {"torch/autograd/", "backward", Role::kModel},
              // These are the roots of the stacks on the autograd thread.
              {"torch/autograd/function.py", "", Role::kModel},
              {"torch/autograd/graph.py", "", Role::kModel},
              {"torch/utils/checkpoint.py", "", Role::kModel},
              // A DataLoader's workers hand over batches in shared memory.
              {"", "at::MapAllocator::close", Role::kFreeingBatch},
              {"torch/nn/init.py", "", Role::kLoading},
              {"torch/nn/modules/module.py", "load_state_dict", Role::kLoading},
              {"torch/serialization.py", "save", Role::kCheckpoint},
              {"torch/distributed/checkpoint/state_dict_saver.py", "", Role::kCheckpoint},
              {"torch/_dynamo/convert_frame.py", "_compile", Role::kCompilation},
              {"torch/_inductor/compile_fx.py", "", Role::kCompilation},
              {"triton/compiler/compiler.py", "compile", Role::kCompilation},
              {"torch/_inductor/", "autotune_to_one_config", Role::kCompilation},
              {"triton/runtime/autotuner.py", "_bench", Role::kCompilation},
          },
      .ranges =
          {
              {"ProfilerStep#", {Role::kStep}},
              {"Optimizer.step#", {Role::kOptimizer}},
              {"Optimizer.zero_grad#", {Role::kInternal}},
              {"aten::", {Role::kOperator}},
              {"autograd::engine::", {Role::kModel}},
              {"DistributedDataParallel.forward", {Role::kModel}},
              {"c10d::", {Role::kInternal}},
              {"record_param_comms", {Role::kInternal}},
              {"Torch-Compiled Region", {Role::kInternal}},
              {"CompiledFunction", {Role::kInternal}},
              {"## Call CompiledFxGraph", {Role::kInternal}},
          },
      .loaders = {{"torch/utils/data/dataloader.py", "enumerate(DataLoader)",
                   "PyTorch's DataLoader",
                   "Raise num_workers, keep the workers between epochs with "
                   "persistent_workers=True, or make each item cheaper to load."}},
      .range_suffixes = {", seq = ", ", op_id = "},
      .idioms = PytorchIdioms(),
  };
}

}  // namespace traceanalyze
