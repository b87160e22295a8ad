// The one seam to CUPTI: a table of its functions, loaded at run time.
#pragma once

#include <cupti.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace traceanalyze::collector {

// The newest layouts that every CUPTI from 12.0 on begins its records with. A later field may be
// read only after checking the version.
using CuptiCopy = CUpti_ActivityMemcpy5;
using CuptiPeerCopy = CUpti_ActivityMemcpyPtoP4;
using CuptiMemset = CUpti_ActivityMemset4;
using CuptiKernel = CUpti_ActivityKernel9;
using CuptiWholeGraph = CUpti_ActivityGraphTrace;
using CuptiDevice = CUpti_ActivityDevice4;
using CuptiContext = CUpti_ActivityContext;
using CuptiOverhead = CUpti_ActivityOverhead;
using CuptiMigration = CUpti_ActivityUnifiedMemoryCounter2;

// Never call one of these while holding a lock: CUPTI calls back while holding its own.
struct Cupti {
  // Values of `version`, which were small numbers until 13.0.
  static constexpr uint32_t k12_0 = 18;  // 12.1 reports 11.8's number.
  static constexpr uint32_t k12_4 = 22;
  static constexpr uint32_t k12_8 = 26;
  static constexpr uint32_t k12_9 = 27;
  static constexpr uint32_t k13_0 = 130000;
  static constexpr uint32_t k13_0_1 = 130001;
  static constexpr uint32_t k13_3 = 130300;

  // Well above the ids in CUDA 13, so that a newer CUPTI's functions are found too.
  static constexpr CUpti_CallbackId kIdsPerDomain = 2048;

  uint32_t version = 0;
  std::string path;

  decltype(&cuptiGetResultString) get_result_string = nullptr;
  decltype(&cuptiGetTimestamp) get_timestamp = nullptr;
  decltype(&cuptiSetThreadIdType) set_thread_id_type = nullptr;
  decltype(&cuptiGetContextId) get_context_id = nullptr;
  decltype(&cuptiGetStreamIdEx) get_stream_id = nullptr;
  decltype(&cuptiGetGraphNodeId) get_graph_node_id = nullptr;

  decltype(&cuptiSubscribe) subscribe = nullptr;
  decltype(&cuptiEnableCallback) enable_callback = nullptr;
  decltype(&cuptiGetCallbackName) get_callback_name = nullptr;

  decltype(&cuptiActivityRegisterCallbacks) register_buffer_callbacks = nullptr;
  decltype(&cuptiActivitySetAttribute) set_attribute = nullptr;
  decltype(&cuptiActivityConfigureUnifiedMemoryCounter) configure_migrations = nullptr;
  decltype(&cuptiActivityEnable) enable = nullptr;
  decltype(&cuptiActivityEnableAndDump) enable_and_dump = nullptr;
  decltype(&cuptiActivityDisable) disable = nullptr;
  decltype(&cuptiActivityFlushAll) flush_all = nullptr;
  decltype(&cuptiActivityGetNextRecord) get_next_record = nullptr;
  decltype(&cuptiActivityGetNumDroppedRecords) get_dropped_records = nullptr;

  // Before 13.0 update 1, it can deadlock.
  bool CanDisableKernels() const { return version >= k13_0_1; }

  // Empty if there is no such function.
  std::string_view NameOfFunction(CUpti_CallbackDomain domain, CUpti_CallbackId id) const {
    const char* name = nullptr;
    return get_callback_name(domain, id, &name) == CUPTI_SUCCESS && name != nullptr ? name : "";
  }

  // Throws std::runtime_error, naming the action and the result, unless that is success.
  void Require(CUptiResult result, const std::string& action) const;
};

// Loads the library that TRACEANALYZE_CUPTI names, or else the program's own copy, or else the
// first that suits the driver. Throws std::runtime_error with a message for the user.
Cupti LoadCupti();

}  // namespace traceanalyze::collector
