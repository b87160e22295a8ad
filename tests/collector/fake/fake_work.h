// Calls into the fake driver, with the hand-built CUPTI records that the real one would make.
#pragma once

namespace traceanalyze::fake {

// A pageable upload of 4096 bytes in the legacy stream, and a kernel after it.
void UploadAndLaunch();

// A kernel that never ends.
void LaunchForever();

// One of each other kind of call and record. Tests know the sequence.
void DoOneOfEach();

}  // namespace traceanalyze::fake
