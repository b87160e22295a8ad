// JAX, and XLA beneath it, which runs kernels while it compiles in order to choose among them.

#include "program/frameworks/framework.h"

namespace traceanalyze {
namespace {

Idiom JaxReads() {
  return {
      .name = "jax-read",
      .signs = {{.traits = {Trait::kDownload}},
                {.file = "jax/_src/array.py", .function = "_value"}},
      .advice = {
          {.remedies = {Remedy::kWaitLater, Remedy::kCopyAsynchronously, Remedy::kBatchCopies},
           .text = "float(), print or numpy.asarray on a JAX array waits for it. Keep the arrays, "
                   "and fetch them together later.",
           .before = "losses.append(float(loss))",
           .after = "losses.append(loss)  # Call jax.device_get(losses) after the loop."},
          {.remedies = {Remedy::kPin, Remedy::kCopyDirectly},
           .text = "JAX chooses its own host buffers. Start the download with copy_to_host_async() "
                   "as soon as the array is made, and read it after the next step is dispatched.",
           .change = Change::kUnchecked,
           .condition = "the host can read each result a step later"}}};
}

Idiom JaxInputs() {
  return {
      .name = "jax-input",
      .signs = {{.traits = {Trait::kUpload}}},
      .advice = {
          {.remedies = {Remedy::kPin, Remedy::kCopyDirectly, Remedy::kCopyAsynchronously,
                        Remedy::kPipeline},
           .text = "a NumPy array that is passed to a jitted function is copied and uploaded in "
                   "that call. Send the next batch with jax.device_put while this step runs.",
           .before = "state, loss = step(state, batch)\n"
                     "print(loss)",
           .after = "state, loss = step(state, ready)\n"
                    "ready = jax.device_put(next_batch)\n"
                    "print(loss)",
           .change = Change::kUnchecked,
           .condition = "the next batch does not depend on this step"},
          {.remedies = {Remedy::kKeepOnDevice},
           .text =
               "call jax.device_put on this array once, before the loop, and pass the result."}}};
}

Idiom JaxWaits() {
  return {.name = "jax",
          .advice = {{.remedies = {Remedy::kWaitLater},
                      .text = "JAX waits where a result is read or block_until_ready() is called. "
                              "Dispatch several steps before either."}}};
}

}  // namespace

Framework Jax() {
  return {
      .name = "jax",
      .python_paths = {"jax/", "jaxlib/"},
      .namespaces = {"jax::", "xla::", "stream_executor::"},
      .native_libraries = {"libjax_common"},
      .functions =
          {
              {"jax/_src/compiler.py", "", Role::kCompilation},
              {"", "xla::Autotuner", Role::kCompilation},
              {"", "xla::gpu::GpuProfiler", Role::kCompilation},
              {"", "xla::gpu::GpuCompiler", Role::kCompilation},
              {"", "xla::TransposePlan", Role::kCopying},
              {"jax/_src/array.py", "_value", Role::kAwaitingResult},
              {"jax/_src/api.py", "block_until_ready", Role::kAwaitingResult},
              {"", "jax::BlockUntilReady", Role::kAwaitingResult},
              {"", "jax::PyArray::BlockUntilReady", Role::kAwaitingResult},
              {"", "xla::PyArray::BlockUntilReady", Role::kAwaitingResult},
              {"orbax/checkpoint/", "save", Role::kCheckpoint},
          },
      .ranges =
          {
              {"XlaCompile", {Role::kCompilation}},
              {"XlaAutotuner", {Role::kCompilation}},
              {"XlaModule:", {Role::kInternal}},
              {"XlaPass", {Role::kInternal}},
              {"Thunk:", {Role::kInternal}},
          },
      .idioms = {JaxReads(), JaxInputs(), JaxWaits()},
  };
}

}  // namespace traceanalyze
