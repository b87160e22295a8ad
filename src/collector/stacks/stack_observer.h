#pragma once

#include "collector/call_observer.h"
#include "collector/journal.h"
#include "collector/stacks/stack_capture.h"

namespace traceanalyze::collector {

// Gives every call its own stack.
class StackObserver : public CallObserver {
 public:
  explicit StackObserver(Journal& journal) : capture_(journal) {}

  void OnEnter(ApiCall& call) override {
    // JAX hands its copies to XLA's threads, whose own stacks say nothing about the script.
    if (call.function.role == ApiRole::kCopy) {
      call.record.stack = capture_.CaptureEmployer("xla");
      call.record.stack_is_sampled = call.record.stack != kNoStack;
      if (call.record.stack != kNoStack) return;
    }
    // CUDA keeps a call's arguments, and its word for the subscriber, in the called function's
    // frame.
    const void* arguments = call.data.functionParams;
    call.record.stack =
        capture_.Capture(&call.function, arguments ? arguments : call.data.correlationData);
  }

 private:
  StackCapture capture_;
};

}  // namespace traceanalyze::collector
