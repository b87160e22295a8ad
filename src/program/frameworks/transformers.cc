// Hugging Face Transformers, with Accelerate and safetensors beneath it. A whole job may be inside
// it, so its frames are not passed over as a framework's are.

#include "program/frameworks/framework.h"

namespace traceanalyze {
namespace {

Idiom TrainerCheckpoints() {
  return {.name = "trainer-checkpoint",
          .signs = {{.file = "transformers/trainer.py", .function = "_save_checkpoint"}},
          .advice = {{.remedies = {Remedy::kPin, Remedy::kWaitLater, Remedy::kCopyAsynchronously,
                                   Remedy::kBatchCopies, Remedy::kCopyDirectly},
                      .text = "the Trainer has no setting that pins a checkpoint, so save less: "
                              "raise save_steps. If you will not resume from them, "
                              "save_only_model=True also leaves out the optimizer's state.",
                      .before = "TrainingArguments(..., save_steps=n)",
                      .after = "TrainingArguments(..., save_steps=4 * n)",
                      .change = Change::kUnchecked,
                      .condition = "you can do with fewer or smaller checkpoints",
                      .removes_work = true}}};
}

Idiom TrainerBatches() {
  return {.name = "trainer-batch",
          .signs = {{.file = "transformers/trainer.py",
                     .function = "get_batch_samples",
                     .traits = {Trait::kUpload}},
                    {.file = "transformers/trainer.py",
                     .function = "_prepare_input",
                     .traits = {Trait::kUpload}}},
          .advice = {{.remedies = {Remedy::kPin, Remedy::kCopyAsynchronously},
                      .text = "have the Trainer upload its pinned batches without waiting.",
                      .before = "TrainingArguments(...)",
                      .after = "TrainingArguments(..., dataloader_pin_memory=True,\n"
                               "                  accelerator_config={\"non_blocking\": True})",
                      .change = Change::kLocal,
                      .condition = "the data collator returns tensors, which the loader can pin"}}};
}

Idiom AccelerateBatches() {
  return {
      .name = "accelerate-batch",
      .signs = {{.file = "accelerate/data_loader.py", .traits = {Trait::kUpload}}},
      .advice = {
          {.remedies = {Remedy::kPin, Remedy::kCopyAsynchronously},
           .text =
               "give the DataLoader pin_memory=True, and have Accelerate upload without waiting.",
           .before = "Accelerator()",
           .after = "Accelerator(dataloader_config=DataLoaderConfiguration(non_blocking=True))",
           .change = Change::kLocal,
           .condition = "the loader's batches are tensors, which it can pin"}}};
}

Idiom TrainerLogs() {
  return {
      .name = "trainer-log",
      .signs = {{.file = "transformers/trainer.py",
                 .function = "_maybe_log_save_evaluate",
                 .is_innermost = true}},
      .advice = {{.remedies = {Remedy::kWaitLater},
                  .text = "the Trainer reads the loss back whenever it logs. Raise logging_steps.",
                  .change = Change::kUnchecked,
                  .condition = "you can do with fewer lines of log"}}};
}

Idiom TrainerLossFilter() {
  return {
      .name = "trainer-loss-filter",
      .signs = {{.file = "transformers/trainer.py", .function = "_run_epoch", .is_innermost = true},
                {.file = "transformers/trainer.py",
                 .function = "_inner_training_loop",
                 .is_innermost = true}},
      .advice = {{.remedies = {Remedy::kWaitLater},
                  .text = "the Trainer reads every step's loss, to keep one that is not a number "
                          "out of its log. Turn that off. It does not change the training.",
                  .before = "TrainingArguments(...)",
                  .after = "TrainingArguments(..., logging_nan_inf_filter=False)",
                  .change = Change::kLocal,
                  .condition = "the log may show a loss that is not a number"}}};
}

Idiom GenerationChecks() {
  return {.name = "generation-check",
          .signs = {{.file = "transformers/generation/", .is_innermost = true}},
          .advice = {
              {.remedies = {Remedy::kWaitLater},
               .text = "generate reads a value back for each token, to see whether every sequence "
                       "has ended, and has no setting against it. Write a loop that tests only "
                       "every few tokens, or serve the model with an engine that schedules ahead.",
               .change = Change::kRestructure,
               .condition = "the next token is begun before the last is known"}}};
}

Idiom ReadsInsideTransformers() {
  return {
      .name = "transformers-read",
      .signs = {{.file = "transformers/", .is_innermost = true, .traits = {Trait::kScalar}}},
      .advice = {
          {.remedies = {Remedy::kWaitLater},
           .text =
               "Transformers reads a value back here to choose what to run. Look at that line for "
               "an argument that would spare it the test, or patch it to decide on the GPU.",
           .change = Change::kRestructure,
           .condition = "the library no longer branches on that value"}}};
}

}  // namespace

Framework Transformers() {
  return {
      .functions =
          {
              {"transformers/trainer.py", "__init__", Role::kLoading},
              {"transformers/modeling_utils.py", "from_pretrained", Role::kLoading},
              {"transformers/core_model_loading.py", "", Role::kLoading},
              {"transformers/trainer.py", "_save_checkpoint", Role::kCheckpoint},
              {"transformers/modeling_utils.py", "save_pretrained", Role::kCheckpoint},
              {"safetensors/torch.py", "save_file", Role::kCheckpoint},
              {"transformers/trainer.py", "evaluation_loop", Role::kEvaluation},
              {"transformers/generation/utils.py", "_prefill", Role::kPrefill},
              {"transformers/generation/utils.py", "_sample", Role::kGeneration},
              {"transformers/generation/utils.py", "_beam_search", Role::kGeneration},
          },
      .idioms = {TrainerCheckpoints(), TrainerBatches(), AccelerateBatches(), TrainerLogs(),
                 TrainerLossFilter(), GenerationChecks(), ReadsInsideTransformers()},
  };
}

}  // namespace traceanalyze
