#pragma once

#include "collector/call_observer.h"
#include "collector/journal.h"
#include "collector/stacks/stack_capture.h"

namespace traceanalyze::collector {

// Gives every call its own stack.
class StackObserver : public CallObserver {
 public:
  explicit StackObserver(Journal& journal) : capture_(journal) {}

  // CUDA keeps a call's arguments, and its word for the subscriber, in the called function's frame.
  void OnEnter(ApiCall& call) override {
    const void* arguments = call.data.functionParams;
    call.record.stack =
        capture_.Capture(&call.function, arguments ? arguments : call.data.correlationData);
  }

 private:
  StackCapture capture_;
};

}  // namespace traceanalyze::collector
