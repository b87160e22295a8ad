// Holds records between the threads that make them and the one that writes them. Adding a record
// never waits for the disk, and nothing here calls CUPTI.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "format/chunks.h"
#include "format/codec.h"

namespace traceanalyze::collector {

class Journal;

struct PendingChunk {
  format::ChunkKind kind = format::ChunkKind::kEvents;
  uint32_t records = 0;
  std::string payload;
};

// A stream of records of one chunk kind. Thread-safe, and cheapest when one thread adds to it.
class EventLog {
 public:
  EventLog(Journal& journal, format::ChunkKind kind) : journal_(journal), kind_(kind) {}

  template <format::Record T>
  void Add(const T& record, std::string_view text = {}) {
    const std::lock_guard lock(mutex_);
    EncodeStaged();
    encoder_.Add(record, text);
    if (encoder_.bytes() >= format::kChunkTargetBytes) EndChunkLocked();
  }

  // The log's own thread, and no other, fills in a call here and then adds it. That mostly takes no
  // lock: locking and encoding cost far less in batches than between the driver's calls, which
  // evict them from the caches.
  format::CallRecord& draft() { return staged_[staged_count_.load(std::memory_order_relaxed)]; }
  void AddDraft() {
    const size_t staged = staged_count_.load(std::memory_order_relaxed);
    staged_count_.store(staged + 1, std::memory_order_release);
    if (staged + 1 == staged_.size()) EmptyStage();
  }

  // Hands what it holds to the journal's queue.
  void EndChunk();

 private:
  void EmptyStage();
  // These two need the lock.
  void EncodeStaged();
  void EndChunkLocked();

  Journal& journal_;
  const format::ChunkKind kind_;
  std::mutex mutex_;
  format::Encoder encoder_;
  size_t staged_and_encoded_ = 0;
  std::atomic<size_t> staged_count_ = 0;
  std::array<format::CallRecord, 32> staged_;
};

// Thread-safe.
class Journal {
 public:
  // For events, and again for definitions. Chunks beyond it are dropped and counted, so memory is
  // bounded even if the disk stalls, or nothing ever drains the journal.
  static constexpr size_t kMaxQueuedBytes = 12 << 20;

  // Adds a record that events refer to. It reaches the file no later than any event added after it.
  template <format::Record T>
  void Define(const T& record, std::string_view text = {}) {
    definitions_.Add(record, text);
  }

  // Returns the text's number, and defines it if it is new.
  uint64_t Intern(std::string_view text);
  // The same, but a new text uses up its length of `allowed_bytes`, and gets zero if that is too
  // little. Threads may share that variable, which the journal's lock guards.
  uint64_t InternWithin(std::string_view text, size_t& allowed_bytes);

  // Gives the user a sentence, in every report on this recording.
  void Remark(std::string_view sentence) { Define(format::NoticeRecord{}, sentence); }

  // A log for one thread's events. The journal forgets it once it has no other owner.
  std::shared_ptr<EventLog> NewLog(format::ChunkKind kind = format::ChunkKind::kEvents);

  // Takes everything added so far, definitions first.
  std::vector<PendingChunk> Drain();

 private:
  friend class EventLog;
  struct Queue {
    std::vector<PendingChunk> chunks;
    size_t bytes = 0;
  };

  void Enqueue(PendingChunk chunk);
  void ForgetAbandonedLogs();  // Needs logs_mutex_.

  EventLog definitions_{*this, format::ChunkKind::kDefinitions};

  std::mutex strings_mutex_;
  std::deque<std::string> strings_;
  std::unordered_map<std::string_view, uint64_t> string_ids_;
  size_t string_bytes_ = 0;
  uint64_t last_string_id_ = 0;

  std::mutex logs_mutex_;
  std::vector<std::shared_ptr<EventLog>> logs_;

  std::mutex queue_mutex_;  // Taken last.
  Queue queued_definitions_;
  Queue queued_events_;
  uint64_t dropped_records_ = 0;
};

}  // namespace traceanalyze::collector
