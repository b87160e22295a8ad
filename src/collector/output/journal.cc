#include "collector/output/journal.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace traceanalyze::collector {

void EventLog::EndChunk() {
  const std::lock_guard lock(mutex_);
  EncodeStaged();
  if (encoder_.records() > 0) EndChunkLocked();
}

void EventLog::EmptyStage() {
  const std::lock_guard lock(mutex_);
  EncodeStaged();
  staged_and_encoded_ = 0;
  staged_count_.store(0, std::memory_order_relaxed);
  if (encoder_.bytes() >= format::kChunkTargetBytes) EndChunkLocked();
}

void EventLog::EncodeStaged() {
  const size_t staged = staged_count_.load(std::memory_order_acquire);
  while (staged_and_encoded_ < staged) encoder_.Add(staged_[staged_and_encoded_++]);
}

void EventLog::EndChunkLocked() {
  const uint32_t records = encoder_.records();
  journal_.Enqueue({kind_, records, encoder_.Take()});
}

uint64_t Journal::Intern(std::string_view text) {
  size_t unlimited = SIZE_MAX;
  return InternWithin(text, unlimited);
}

uint64_t Journal::InternWithin(std::string_view text, size_t& allowed_bytes) {
  // A program may name each of its ranges differently. Forgetting names only costs repeating them.
  constexpr size_t kMaxStringBytes = 8 << 20;
  constexpr size_t kBytesPerEntry = 128;

  if (text.empty()) return 0;
  text = text.substr(0, format::kMaxTextBytes);
  const std::lock_guard lock(strings_mutex_);
  if (const auto found = string_ids_.find(text); found != string_ids_.end()) return found->second;
  if (text.size() > allowed_bytes) return 0;
  allowed_bytes -= text.size();
  if (string_bytes_ > kMaxStringBytes) {
    string_ids_.clear();
    strings_.clear();
    string_bytes_ = 0;
  }
  string_bytes_ += text.size() + kBytesPerEntry;
  string_ids_.emplace(strings_.emplace_back(text), ++last_string_id_);
  Define(format::StringRecord{.id = last_string_id_}, text);
  return last_string_id_;
}

std::shared_ptr<EventLog> Journal::NewLog(format::ChunkKind kind) {
  const std::lock_guard lock(logs_mutex_);
  ForgetAbandonedLogs();
  return logs_.emplace_back(std::make_shared<EventLog>(*this, kind));
}

void Journal::ForgetAbandonedLogs() {
  std::erase_if(logs_, [](const std::shared_ptr<EventLog>& log) {
    if (log.use_count() > 1) return false;
    log->EndChunk();
    return true;
  });
}

void Journal::Enqueue(PendingChunk chunk) {
  const std::lock_guard lock(queue_mutex_);
  Queue& queue =
      chunk.kind == format::ChunkKind::kDefinitions ? queued_definitions_ : queued_events_;
  const size_t bytes = sizeof(chunk) + chunk.payload.capacity();
  if (queue.bytes + bytes > kMaxQueuedBytes) {
    dropped_records_ += chunk.records;
    return;
  }
  queue.bytes += bytes;
  queue.chunks.push_back(std::move(chunk));
}

std::vector<PendingChunk> Journal::Drain() {
  {
    const std::lock_guard lock(logs_mutex_);
    ForgetAbandonedLogs();
    for (const std::shared_ptr<EventLog>& log : logs_) log->EndChunk();
  }
  std::unique_lock lock(queue_mutex_);
  std::vector<PendingChunk> events = std::exchange(queued_events_, {}).chunks;
  lock.unlock();

  // Taken after the events, these define everything that the events refer to.
  definitions_.EndChunk();
  lock.lock();
  std::vector<PendingChunk> chunks = std::exchange(queued_definitions_, {}).chunks;
  const format::LossRecord loss = {.dropped = std::exchange(dropped_records_, 0)};
  lock.unlock();

  std::ranges::move(events, std::back_inserter(chunks));
  if (loss.dropped > 0) {
    format::Encoder encoder;
    encoder.Add(loss);
    chunks.push_back({format::ChunkKind::kEvents, 1, encoder.Take()});
  }
  return chunks;
}

}  // namespace traceanalyze::collector
