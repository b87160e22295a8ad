// Every kind of record in a recording. docs/recording-format.md describes the layout.
//
// A record is a row of unsigned 64-bit fields and, optionally, some bytes: its "text". Readers take
// absent fields as zero and skip unknown types, so appending a field or a type needs no new format
// version. Fields that change most often come first, which keeps the mask of changes short.
//
// Times are nanoseconds on CUPTI's clock. Fields said to be CUPTI's hold its enumerators unchanged.
#pragma once

#include <cstdint>

namespace traceanalyze::format {

enum class RecordType : uint8_t {
  // In definition chunks.
  kProcess = 1,
  kSetting = 2,
  kString = 3,
  kDevice = 4,
  kLink = 5,
  kContext = 6,
  kStream = 7,
  kGraphNode = 8,
  kGraphEdge = 9,
  kNotice = 10,
  kWindow = 11,
  kEnd = 12,
  kPart = 13,

  kChunkSpan = 14,  // In index chunks.

  // In event and activity chunks.
  kCall = 16,
  kCopy = 17,
  kKernel = 18,
  kMemset = 19,
  kMigration = 20,
  kRangeStart = 21,
  kRangeEnd = 22,
  kOverhead = 23,
  kLoss = 24,

  // See cost_records.h.
  kCallbackTime = 25,
  kMeteredCost = 26,

  kCollective = 27,  // In event chunks.

  // See host_records.h.
  kSampling = 28,
  kHostSample = 29,

  kWholeGraph = 30,  // In activity chunks.

  // See stack_records.h.
  kModule = 32,
  kFrame = 33,
  kStackNode = 34,
  kSymbol = 35,
  kFreshStacks = 36,

  // See deep_records.h.
  kTransfer = 48,
  kKernelPointer = 49,
  kAllocation = 50,
  kUploadHash = 51,
  kSourceChange = 52,
  kBlindSpot = 53,
  kWatching = 54,
  kWatch = 55,
  kHiddenOrder = 56,
};
inline constexpr unsigned kRecordTypes = 64;

struct ProcessRecord {
  static constexpr RecordType kType = RecordType::kProcess;
  uint64_t pid = 0;
  uint64_t host = 0;           // A string.
  uint64_t program = 0;        // A string.
  uint64_t rank_plus_one = 0;  // Zero outside a parallel job.
  uint64_t cupti_version = 0;
  uint64_t deep = 0;
  uint64_t cupti_library = 0;  // A string: its path.
};

// The text is NAME=VALUE, for an environment variable that changes how CUDA schedules work.
struct SettingRecord {
  static constexpr RecordType kType = RecordType::kSetting;
};

// Gives the text a number, by which other records refer to it. Zero is the empty string.
struct StringRecord {
  static constexpr RecordType kType = RecordType::kString;
  uint64_t id = 0;
};

// The text is the UUID's 16 bytes.
struct DeviceRecord {
  static constexpr RecordType kType = RecordType::kDevice;
  uint64_t id = 0;
  uint64_t name = 0;  // A string.
  uint64_t copy_engines = 0;
  uint64_t multiprocessors = 0;
  uint64_t threads_per_multiprocessor = 0;
  uint64_t compute_capability = 0;  // 90 for 9.0.
};

// A device's PCIe link. The text is the device's UUID.
struct LinkRecord {
  static constexpr RecordType kType = RecordType::kLink;
  uint64_t generation = 0;
  uint64_t lanes = 0;
};

struct ContextRecord {
  static constexpr RecordType kType = RecordType::kContext;
  uint64_t id = 0;
  uint64_t device = 0;
  uint64_t legacy_stream = 0;
  uint64_t parent = 0;  // A green context's. Zero for any other.
};

struct StreamRecord {
  static constexpr RecordType kType = RecordType::kStream;
  uint64_t id = 0;
  uint64_t context = 0;
  uint64_t flag = 0;      // CUPTI's.
  uint64_t priority = 0;  // A signed number.
};

// Instantiating a graph clones its nodes, and operations name the clones. A node's id has its
// graph's in the upper 32 bits.
struct GraphNodeRecord {
  static constexpr RecordType kType = RecordType::kGraphNode;
  uint64_t id = 0;
  uint64_t cloned_from = 0;
  uint64_t type = 0;  // A CUgraphNodeType. Only a WholeGraphRecord needs it.
};

struct GraphEdgeRecord {
  static constexpr RecordType kType = RecordType::kGraphEdge;
  uint64_t from = 0;
  uint64_t to = 0;
  uint64_t removed = 0;
};

// Something that the user should know. The text is a sentence.
struct NoticeRecord {
  static constexpr RecordType kType = RecordType::kNotice;
  enum Kind : uint64_t { kRemark, kOtherClient };
  uint64_t kind = kRemark;
};

// A capture window opened or closed. A recording of a whole run has none.
struct WindowRecord {
  static constexpr RecordType kType = RecordType::kWindow;
  uint64_t time = 0;
  uint64_t open = 0;
};

// The first record of each file, where a process writes one after another and removes the oldest.
// Each such part can be read alone, or joined to the one before it.
struct PartRecord {
  static constexpr RecordType kType = RecordType::kPart;
  uint64_t run = 0;     // The same in all of the process's parts.
  uint64_t number = 0;  // One more than that of the part that it continues.
  // Every call that started later is in this part or a later one. Zero if nothing came before.
  uint64_t begins = 0;
  uint64_t open = 0;             // Whether capture was on then.
  uint64_t repeated_chunks = 0;  // So many follow this record's, with the definitions made before.
};

// The first record of an index chunk: when the records of the next chunk began and ended.
struct ChunkSpanRecord {
  static constexpr RecordType kType = RecordType::kChunkSpan;
  uint64_t earliest = 0;
  uint64_t latest = 0;
};

// A file is whole only if this is its last record. The text says why, if the reason is a failure.
struct EndRecord {
  static constexpr RecordType kType = RecordType::kEnd;
  enum Reason : uint64_t {
    kExit,
    kPause,       // Between capture windows: more may follow.
    kStopped,     // By the size cap or a failed write.
    kNotStarted,  // CUPTI is missing, or would not start.
    kContinued,   // In the next part.
  };
  uint64_t reason = kExit;
};

// A runtime or driver call, not counting those that it makes itself.
struct CallRecord {
  static constexpr RecordType kType = RecordType::kCall;
  uint64_t start = 0;
  uint64_t duration = 0;
  uint64_t correlation = 0;  // Shared with the operations that it issued. 32 bits, so it wraps.
  uint64_t name = 0;         // A string: "cudaMemcpyAsync".
  uint64_t stack = 0;        // Zero if none.
  uint64_t stream = 0;       // Zero if none, and for calls whose operation names the stream.
  uint64_t stack_is_sampled = 0;
  uint64_t event = 0;   // The handle.
  uint64_t result = 0;  // A cudaError_t or CUresult.
  uint64_t row_bytes = 0;
  uint64_t context = 0;  // For a call on a whole context, that one, or zero if it is not known.
  uint64_t thread = 0;
  uint64_t graph_node = 0;  // The one that a captured call made. In deep recordings only.
  // For a copy from Python: the offset of the innermost frame's instruction, plus one. It tells
  // apart the calls on one line.
  uint64_t instruction = 0;
};

// What copies, kernels and memsets have in common.
struct Placement {
  uint64_t stream = 0;
  uint64_t channel = 0;
  uint64_t channel_type = 0;  // CUPTI's.
  uint64_t graph_node = 0;
  uint64_t context = 0;
  uint64_t device = 0;
};

struct CopyRecord {
  static constexpr RecordType kType = RecordType::kCopy;
  uint64_t start = 0;
  uint64_t duration = 0;
  uint64_t correlation = 0;
  uint64_t bytes = 0;
  Placement placement;
  uint64_t direction = 0;  // CUPTI's, like the next two.
  uint64_t source = 0;
  uint64_t destination = 0;
  uint64_t count = 0;  // How many copies of a batch it stands for; zero if not known.
};

struct KernelRecord {
  static constexpr RecordType kType = RecordType::kKernel;
  uint64_t start = 0;
  uint64_t duration = 0;
  uint64_t correlation = 0;
  uint64_t name = 0;  // A string, mangled.
  uint64_t blocks = 0;
  uint64_t threads_per_block = 0;
  Placement placement;
};

struct MemsetRecord {
  static constexpr RecordType kType = RecordType::kMemset;
  uint64_t start = 0;
  uint64_t duration = 0;
  uint64_t correlation = 0;
  uint64_t bytes = 0;
  Placement placement;
  uint64_t destination = 0;  // CUPTI's.
};

// One launch of a graph, in place of the records of its nodes.
struct WholeGraphRecord {
  static constexpr RecordType kType = RecordType::kWholeGraph;
  uint64_t start = 0;
  uint64_t duration = 0;
  uint64_t correlation = 0;
  Placement placement;  // Without a channel or a node.
  uint64_t graph = 0;
};

// Managed memory moved.
struct MigrationRecord {
  static constexpr RecordType kType = RecordType::kMigration;
  uint64_t start = 0;
  uint64_t duration = 0;
  uint64_t bytes = 0;
  uint64_t counter = 0;  // CUPTI's: the direction.
  uint64_t cause = 0;    // CUPTI's.
  uint64_t device = 0;
};

// The name of the range from one call of traceanalyze_step to the next.
inline constexpr char kMarkedStep[] = "marked step";

struct RangeStartRecord {
  static constexpr RecordType kType = RecordType::kRangeStart;
  uint64_t time = 0;
  uint64_t id = 0;
  uint64_t name = 0;  // A string. With zero, the name is the record's text.
  uint64_t thread = 0;
  // A string, or zero. With one, the range only excuses that rule, and its name is the reason.
  uint64_t allowed_rule = 0;
};

// A call of NCCL's that exchanges data. The thread launches its kernel then, or when its group
// ends.
struct CollectiveRecord {
  static constexpr RecordType kType = RecordType::kCollective;
  uint64_t time = 0;
  uint64_t operation = 0;  // A string: the function's name.
  uint64_t peer_plus_one = 0;
  uint64_t communicator = 0;  // The same in each of its ranks.
  uint64_t group_size = 0;    // Zero if unknown, as are the two ranks within the communicator.
  uint64_t self_plus_one = 0;
  uint64_t thread = 0;
};

struct RangeEndRecord {
  static constexpr RecordType kType = RecordType::kRangeEnd;
  uint64_t time = 0;
  uint64_t id = 0;
};

struct OverheadRecord {
  static constexpr RecordType kType = RecordType::kOverhead;
  uint64_t start = 0;
  uint64_t duration = 0;
  uint64_t kind = 0;    // CUPTI's; zero for the collector's own work.
  uint64_t thread = 0;  // Zero if it belongs to none.
};

// Records that are missing. The counts add up over a file.
struct LossRecord {
  static constexpr RecordType kType = RecordType::kLoss;
  uint64_t dropped = 0;
  uint64_t unfinished = 0;
  uint64_t malformed = 0;
};

}  // namespace traceanalyze::format
