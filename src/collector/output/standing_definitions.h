#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "collector/output/journal.h"
#include "format/codec.h"

namespace traceanalyze::collector {

// The definitions that later records may still refer to, which every part of a ring repeats.
class StandingDefinitions {
 public:
  void Take(const std::vector<PendingChunk>& chunks);

  std::vector<PendingChunk> Chunks() const;
  uint64_t bytes() const { return lasting_.bytes() + forgotten_stacks_.bytes() + stacks_.bytes(); }
  // Whether the last window record that was taken opened one. Nothing if there was none.
  std::optional<bool> is_open() const { return is_open_; }

 private:
  // Records in full chunks, however they trickle in.
  class Records {
   public:
    void Add(const format::Decoder& record);
    void AppendTo(std::vector<PendingChunk>& chunks) const;
    uint64_t bytes() const { return full_bytes_ + last_.bytes(); }

   private:
    std::vector<PendingChunk> full_;
    uint64_t full_bytes_ = 0;
    format::Encoder last_;
  };

  Records lasting_;
  // The stack table's last filling but one, which a call that is still in progress may refer to.
  Records forgotten_stacks_;
  Records stacks_;
  std::optional<bool> is_open_;
};

}  // namespace traceanalyze::collector
