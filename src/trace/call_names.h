// What the name of a CUDA runtime, CUDA driver or HIP function says about it. The collector
// compiles this too, so it uses only the standard library and allocates nothing.
#pragma once

#include <string_view>

#include "trace/call_kind.h"

namespace traceanalyze {

// Drops version and default-stream suffixes: "cudaMemcpyAsync_ptsz_v7000" is "cudaMemcpyAsync".
std::string_view PlainCallName(std::string_view name);

// Each of these takes a name with or without suffixes.
CallKind ClassifyCall(std::string_view name);
bool IsDriverCall(std::string_view name);
// It only reads or sets host-side state, as cudaGetDevice and cuKernelGetName do.
bool IsBookkeepingCall(std::string_view name);

}  // namespace traceanalyze
