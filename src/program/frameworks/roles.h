#pragma once

#include <cstdint>

#include "base/enum_set.h"

namespace traceanalyze {

// What a function or a range means for the work that is issued inside it.
enum class Role : uint8_t {
  // Work that is no step, in rising order of which one names a phase.
  kPrefill,  // A language model reads its prompt.
  kCompilation,
  kLoading,  // Building a model and giving it its weights.
  kCheckpoint,
  kWarmUp,

  kEvaluation,  // Has steps of its own.

  kStep,        // Exactly one step.
  kSteps,       // Several steps, as an epoch or a request has.
  kOptimizer,   // Ends a training step.
  kGeneration,  // Calls a model once for each token.
  kModel,       // A pass through a model, within which the layers repeat.
  kLayer,       // A part of such a pass, with the layer in its name.

  kInput,           // The thread waits for a batch.
  kCopying,         // It moves data on the host for a transfer.
  kFreeingBatch,    // It gives back the pageable memory that a loader's batch came in.
  kAwaitingResult,  // It sleeps until the GPU has made a result, in no call of CUDA's.
  kOperator,        // One operation on tensors, which may be made of others.
  kInternal,        // Any other range that a library makes, and not its user.
};

using Roles = EnumSet<Role, uint32_t>;
static_assert(static_cast<int>(Role::kInternal) < 32);

}  // namespace traceanalyze
