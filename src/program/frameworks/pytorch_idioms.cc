// The ways in which PyTorch programs move data and wait for it.

#include "program/frameworks/framework.h"

namespace traceanalyze {
namespace {

Idiom SavedActivations() {
  return {.name = "activation-offload",
          .signs = {{.file = "torch/autograd/graph.py", .function = "pack_to_cpu"},
                    {.file = "torch/autograd/graph.py", .function = "unpack_from_cpu"}},
          .advice = {
              {.remedies = {Remedy::kPin, Remedy::kCopyDirectly},
               .text = "have save_on_cpu keep the activations in pinned memory.",
               .before = "with torch.autograd.graph.save_on_cpu():",
               .after = "with torch.autograd.graph.save_on_cpu(pin_memory=True):",
               .change = Change::kLocal,
               .condition = "the host has room to pin a step's activations"},
              {.remedies = {Remedy::kWaitLater, Remedy::kCopyAsynchronously},
               .text = "replace save_on_cpu with hooks that do not wait. The host never reads "
                       "these tensors, and the stream keeps each upload behind its download.",
               .before = "with torch.autograd.graph.save_on_cpu():",
               .after = "with torch.autograd.graph.saved_tensors_hooks(\n"
                        "        lambda t: (t.device, t.to(\"cpu\", non_blocking=True)),\n"
                        "        lambda saved: saved[1].to(saved[0], non_blocking=True)):",
               .change = Change::kLocal,
               .condition = "the forward pass runs on one stream"},
              {.remedies = {Remedy::kPipeline},
               .text = "save_on_cpu copies on the stream that computes. Recompute the activations "
                       "with torch.utils.checkpoint instead, or write saved_tensors_hooks that "
                       "copy on a side stream and fetch one layer ahead.",
               .change = Change::kRestructure,
               .condition = "each layer's activations are copied while another layer computes"}}};
}

Idiom TorchCheckpoints() {
  return {
      .name = "checkpoint",
      .signs = {{.roles = {Role::kCheckpoint}}},
      .advice = {
          {.remedies = {Remedy::kPin, Remedy::kCopyAsynchronously, Remedy::kBatchCopies,
                        Remedy::kCopyDirectly},
           .text =
               "copy the checkpoint's tensors into pinned ones that you keep, wait once, and save "
               "those. torch.distributed.checkpoint.async_save also writes in the background.",
           .before = "torch.save(model.state_dict(), path)",
           .after = "saved = {name: torch.empty(t.shape, dtype=t.dtype, pin_memory=True)  # Once.\n"
                    "         for name, t in model.state_dict().items()}\n"
                    "for name, t in model.state_dict().items():\n"
                    "    saved[name].copy_(t, non_blocking=True)\n"
                    "torch.cuda.synchronize()\n"
                    "torch.save(saved, path)",
           .change = Change::kLocal,
           .condition = "the host has room to keep a pinned copy of the checkpoint"}}};
}

Idiom ModelLoading() {
  return {.name = "model-loading",
          .signs = {{.roles = {Role::kLoading}, .traits = {Trait::kUpload}},
                    {.file = "torch/nn/modules/module.py",
                     .function = "_apply",
                     .traits = {Trait::kInSetUp}}},
          .advice = {
              {.remedies = {Remedy::kPin, Remedy::kCopyAsynchronously, Remedy::kBatchCopies,
                            Remedy::kCopyDirectly},
               .text = "these copies load a model, and pinning its weights for one copy costs more "
                       "than it saves. Build the model on the GPU, so that only a checkpoint's "
                       "weights are uploaded, or keep the process running between jobs.",
               .before = "model = Model().to(\"cuda\")",
               .after = "with torch.device(\"cuda\"):\n"
                        "    model = Model()",
               .change = Change::kUnchecked,
               .condition = "the weights need not come from the host in every run",
               .removes_work = true}}};
}

Idiom ModulesMovedByTurns() {
  return {
      .name = "weight-offload",
      .signs = {{.file = "torch/nn/modules/module.py", .function = "_apply"}},
      .advice = {
          {.remedies = {Remedy::kPin, Remedy::kCopyAsynchronously, Remedy::kWaitLater,
                        Remedy::kBatchCopies},
           .text =
               "moving a module copies its weights both ways, through pageable memory. Keep them "
               "pinned on the host, upload them for each use, and drop the GPU's copy afterwards.",
           .before = "y = layer.cuda()(x)\n"
                     "layer.cpu()",
           .after =
               "host = {name: t.pin_memory() for name, t in layer.state_dict().items()}  # Once.\n"
               "weights = {name: t.to(\"cuda\", non_blocking=True) for name, t in host.items()}\n"
               "y = torch.func.functional_call(layer, weights, (x,))",
           .change = Change::kUnchecked,
           .condition = "nothing changes the weights while they are on the GPU"}}};
}

// The host reads the number of selected elements, and then launches the kernels that select them.
Idiom Masks() {
  return {
      .name = "mask",
      .signs = {{.range = "aten::nonzero"},
                {.range = "aten::masked_select"},
                {.range = "aten::index", .traits = {Trait::kScalar}},
                {.range = "aten::index_put_", .traits = {Trait::kScalar}},
                {.next_kernel = "DeviceCompactInitKernel", .traits = {Trait::kScalar}}},
      .advice = {
          {.remedies = {Remedy::kWaitLater},
           .text = "indexing with a boolean mask, like nonzero and masked_select, waits to learn "
                   "the size of its result. Keep the shape fixed with torch.where or masked_fill.",
           .before = "total = x[mask].sum()",
           .after = "total = torch.where(mask, x, 0).sum()",
           .change = Change::kUnchecked,
           .condition = "the selected elements are only reduced or overwritten"}}};
}

Idiom ScalarReads() {
  return {.name = "scalar-read",
          .signs = {{.traits = {Trait::kScalar}}},
          .advice = {
              {.remedies = {Remedy::kWaitLater},
               .text = "reading a tensor's value waits for the GPU, whether by .item(), float(), "
                       "print or an if. Keep the value in a tensor and read it once, later. "
                       "Replace a branch on it with torch.where, or test it only every few steps.",
               .before = "total += loss.item()",
               .after = "total += loss.detach()  # Call total.item() after the loop."}}};
}

Idiom LoaderBatches() {
  return {
      .name = "dataloader-batch",
      .signs = {{.traits = {Trait::kUpload, Trait::kAfterLoader}}},
      .advice = {{.remedies = {Remedy::kPin, Remedy::kCopyAsynchronously},
                  .text = "have the DataLoader pin each batch, which it does in the background if "
                          "it has workers, and upload the batch without waiting.",
                  .before = "loader = DataLoader(data)\n"
                            "batch = batch.to(\"cuda\")",
                  .after = "loader = DataLoader(data, num_workers=4, pin_memory=True)\n"
                           "batch = batch.to(\"cuda\", non_blocking=True)",
                  .change = Change::kLocal,
                  .condition =
                      "each batch is uploaded as the loader gave it, and not changed afterwards"}}};
}

Idiom HostTemporaries() {
  return {
      .name = "temporary",
      .signs = {{.traits = {Trait::kStaged}}},
      .advice = {{.remedies = {Remedy::kPin, Remedy::kCopyDirectly},
                  .text = "PyTorch makes a pageable temporary when a copy changes a tensor's type "
                          "or strides, even if the tensor is pinned. Copy a whole, contiguous, "
                          "pinned tensor as it is, and slice or convert on the GPU.",
                  .before = "x = host[:, ::2].to(\"cuda\", torch.float16, non_blocking=True)",
                  .after = "x = host.to(\"cuda\", non_blocking=True)[:, ::2].to(torch.float16)",
                  .change = Change::kUnchecked,
                  .condition = "the whole tensor is not much larger than the part that is used"}}};
}

Idiom TensorsFromLists() {
  return {.name = "tensor-from-list",
          .signs = {{.traits = {Trait::kUpload, Trait::kSmall}}},
          .advice = {
              {.remedies = {Remedy::kPin, Remedy::kCopyAsynchronously},
               .text = "a small tensor that is made on the host, as by torch.tensor or a list as "
                       "an index, waits for the GPU when it is uploaded. Make a constant once, "
                       "before the loop. Make any other with torch.full or torch.arange on the "
                       "GPU, or upload it without waiting.",
               .before = "x = torch.tensor(values, device=\"cuda\")",
               .after = "x = torch.tensor(values, pin_memory=True).to(\"cuda\", non_blocking=True)",
               .change = Change::kLocal,
               .condition = "the host leaves the small tensor alone once it is sent"}}};
}

Idiom TensorUploads() {
  return {
      .name = "tensor-upload",
      .signs = {{.traits = {Trait::kUpload}}},
      .advice = {
          {.remedies = {Remedy::kPin, Remedy::kCopyAsynchronously},
           .text = "keep this data in a pinned tensor, and upload it without waiting. Pin it once, "
                   "since pinning is slow, and do not refill it until its copy is over. A slice or "
                   "a change of type goes through pageable memory again, so do those on the GPU.",
           .before = "x = host.to(\"cuda\")",
           .after = "host = host.pin_memory()  # Once.\n"
                    "x = host.to(\"cuda\", non_blocking=True)"},
          {.remedies = {Remedy::kPipeline},
           .text = "upload the next input on a side stream while this one computes.",
           .before = "x = host.to(\"cuda\", non_blocking=True)",
           .after = "side = torch.cuda.Stream()  # Once.\n"
                    "with torch.cuda.stream(side):\n"
                    "    x = host.to(\"cuda\", non_blocking=True)\n"
                    "torch.cuda.current_stream().wait_stream(side)\n"
                    "x.record_stream(torch.cuda.current_stream())"},
          {.remedies = {Remedy::kBatchCopies},
           .text = "stack the tensors on the host, upload them at once, and split them on the GPU.",
           .before = "xs = [t.to(\"cuda\") for t in tensors]",
           .after = "xs = torch.stack(tensors).to(\"cuda\").unbind()"},
          {.remedies = {Remedy::kKeepOnDevice},
           .text = "upload this tensor once, before the loop. In a module, make it a buffer with "
                   "register_buffer, so that it moves to the GPU with the model."}}};
}

Idiom TensorDownloads() {
  return {.name = "tensor-download",
          .signs = {{.traits = {Trait::kDownload}}},
          .advice = {
              {.remedies = {Remedy::kPin, Remedy::kWaitLater, Remedy::kCopyAsynchronously},
               .text = "download into a pinned tensor that you keep, and wait only just before "
                       "you read it. Reading it without that wait gives stale data.",
               .before = "result = y.cpu()",
               .after = "result = torch.empty(y.shape, dtype=y.dtype, pin_memory=True)  # Once.\n"
                        "result.copy_(y, non_blocking=True)\n"
                        "torch.cuda.current_stream().synchronize()  # Before reading result."},
              {.remedies = {Remedy::kPipeline},
               .text = "download on a side stream while the next input computes.",
               .before = "result.copy_(y, non_blocking=True)",
               .after = "side = torch.cuda.Stream()  # Once.\n"
                        "side.wait_stream(torch.cuda.current_stream())\n"
                        "with torch.cuda.stream(side):\n"
                        "    result.copy_(y, non_blocking=True)\n"
                        "y.record_stream(side)\n"
                        "side.synchronize()  # Before reading result."},
              {.remedies = {Remedy::kBatchCopies},
               .text = "stack the tensors on the GPU, and download them at once.",
               .before = "results = [t.cpu() for t in tensors]",
               .after = "results = torch.stack(tensors).cpu().unbind()"}}};
}

Idiom AnyTorchCall() {
  return {.name = "torch",
          .advice = {
              {.remedies = {Remedy::kWaitLater},
               .text = "remove this wait. Work on one stream runs in order without it, wait_stream "
                       "orders two streams, and torch.cuda.Event(enable_timing=True) times them."},
              {.remedies = {Remedy::kKeepDeviceMemory},
               .text = "PyTorch keeps freed memory unless it is told not to or runs out. Remove "
                       "any torch.cuda.empty_cache() from the loop. If shapes vary, pad them to a "
                       "few sizes or set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True."},
              {.remedies = {Remedy::kKeepPinnedMemory},
               .text = "PyTorch pins more memory when all that it has is in use or too small. Keep "
                       "a few pinned tensors of the largest size, and copy into slices of them."}}};
}

}  // namespace

std::vector<Idiom> PytorchIdioms() {
  return {SavedActivations(),
          TorchCheckpoints(),
          ModelLoading(),
          ModulesMovedByTurns(),
          Masks(),
          ScalarReads(),
          HostTemporaries(),
          LoaderBatches(),
          TensorsFromLists(),
          TensorUploads(),
          TensorDownloads(),
          AnyTorchCall()};
}

}  // namespace traceanalyze
