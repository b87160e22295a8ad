#pragma once

#include "collector/call_observer.h"
#include "collector/journal.h"
#include "collector/stacks/stack_capture.h"

namespace traceanalyze::collector {

// Gives every call a stack.
class StackObserver : public CallObserver {
 public:
  explicit StackObserver(Journal& journal) : capture_(journal) {}

  // CUDA keeps a call's arguments, and its word for the subscriber, in the called function's frame.
  void OnEnter(ApiCall& call) override {
    const void* arguments = call.data.functionParams;
    const CallStack stack = capture_.Capture(call.function.role, &call.function,
                                             arguments ? arguments : call.data.correlationData);
    call.record.stack = stack.id;
    call.record.stack_is_sampled = stack.is_borrowed;
  }

 private:
  StackCapture capture_;
};

}  // namespace traceanalyze::collector
