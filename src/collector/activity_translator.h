#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "collector/cupti.h"
#include "collector/journal.h"

namespace traceanalyze::collector {

// Turns CUPTI's activity records, which hold pointers and change with its version, into ours.
// Thread-safe.
class ActivityTranslator {
 public:
  struct Tally {
    uint64_t unasked_for = 0;  // Records of kinds that only another client would have enabled.
  };

  // With `needs_call`, kernels that no watched call launched are left out.
  ActivityTranslator(const Cupti& cupti, Journal& journal, bool needs_call)
      : cupti_(cupti),
        journal_(journal),
        log_(journal.NewLog(format::ChunkKind::kActivities)),
        needs_call_(needs_call) {}

  Tally Translate(uint8_t* buffer, size_t used_bytes);

  // Asks CUPTI how many records it has dropped since last asked, and records that.
  void CountDropped();

 private:
  void Add(const CUpti_Activity& activity, Tally& tally, format::LossRecord& loss);
  void AddOverhead(const CUpti_Activity& activity);
  void DefineDevice(const CuptiDevice& device);

  const Cupti& cupti_;
  Journal& journal_;
  std::shared_ptr<EventLog> log_;
  bool needs_call_;
};

}  // namespace traceanalyze::collector
