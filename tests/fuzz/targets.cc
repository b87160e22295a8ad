#include "fuzz/targets.h"

#include <absl/strings/str_format.h>
#include <sqlite3.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <sstream>
#include <utility>

#include "base/error.h"
#include "format/chunks.h"
#include "format/cost_records.h"
#include "format/host_records.h"
#include "fuzz/invariants.h"
#include "readers/input/input_stream.h"
#include "readers/pytorch/pytorch.h"
#include "readers/read_trace.h"
#include "report/formats.h"
#include "support/program.h"
#include "support/scratch_folder.h"
#include "trace/trace_builder.h"

namespace traceanalyze::testing {
namespace {

std::string SeedFile(const std::string& name) {
  return ReadFile(SourceRoot() / "tests/fixtures" / name);
}

// Writes the contents to a file, has `read` make a Trace of it, and reports on that.
template <typename Read>
bool ReadAndReport(const char* file_name, std::string_view contents, Read read) {
  static const ScratchFolder folder;
  try {
    const Trace trace = read(folder.Write(file_name, contents));
    RequireInvariants(trace);
    // One format for each input: writing them all would take most of the fuzzer's time.
    const Format& format = Formats()[std::hash<std::string_view>()(contents) % Formats().size()];
    std::ostringstream output;
    format.write(MakeReport(trace, std::nullopt, {.explain_ops = format.ops != OpsListed::kNotAny}),
                 {}, output);
    return true;
  } catch (const Error&) {
    return false;
  }
}

Trace ReadAnyKind(const std::filesystem::path& file) { return ReadTrace({&file, 1}); }

bool FuzzPytorch(std::string_view input) {
  // Not through ReadTrace, which would run nsys for some inputs.
  return ReadAndReport("trace.json", input, [](const std::filesystem::path& file) {
    TraceBuilder builder;
    InputStream stream({file, file}, builder.limits());
    ReadPytorchTrace(stream, builder);
    return std::move(builder).Finish();
  });
}

bool FuzzArchive(std::string_view contents) {
  return ReadAndReport("archive", contents, [](const std::filesystem::path& file) {
    const Input input(file);
    if (std::ranges::count(input.files(), Content::kNsysReport, &InputFile::content) > 0) {
      throw Error(ExitCode::kUnusableInput, "reading it would run nsys", "");
    }
    return ReadTrace({&input, 1});
  });
}

std::vector<std::string> ArchiveSeeds() {
  const ScratchFolder folder;
  folder.Write("r0.json", SeedFile("imports/pytorch-2021.json"));
  folder.Write("r1.json", SeedFile("imports/pytorch-rocm6.json"));
  std::vector<std::string> seeds;
  for (const char* packer : {"tar -b1 -cf - r?.json", "tar -czf - r?.json",
                             "python3 -m zipfile -c a.zip r?.json && cat a.zip"}) {
    seeds.push_back(RunProgram({"env", "-C", folder.path(), "sh", "-c", packer}).out);
  }
  return seeds;
}

// A fuzzer cannot forge checksums. So unless the input is a whole file, it is the payloads of one
// chunk of each kind, with this between them.
constexpr std::string_view kBetweenPayloads = "<chunk>";

bool FuzzRecording(std::string_view input) {
  if (format::FileVersion(input)) return ReadAndReport("trace.tarec", input, ReadAnyKind);
  format::FileEncoder encoder;
  std::string file = format::FileEncoder::Header();
  for (const format::ChunkKind kind : {format::ChunkKind::kDefinitions, format::ChunkKind::kEvents,
                                       format::ChunkKind::kActivities}) {
    const std::string_view payload = input.substr(0, input.find(kBetweenPayloads));
    input.remove_prefix(std::min(input.size(), payload.size() + kBetweenPayloads.size()));
    uint32_t records = 0;
    for (format::Decoder decoder(payload); decoder.Next();) ++records;
    file += encoder.Chunk(kind, records, payload);
  }
  return ReadAndReport("trace.tarec", file, ReadAnyKind);
}

// Adds the meter's figures, and a sample in a different state before each call.
void AddHostRecords(std::string& definitions, std::string& events) {
  format::Encoder added;
  added.Add(format::SamplingRecord{.period = 2000});
  for (uint64_t subject = 0; subject < format::MeteredCostRecord::kSubjects; ++subject) {
    added.Add(format::MeteredCostRecord{subject, 1000, 1500, 500, 600});
  }
  definitions += added.Take();
  for (format::Decoder decoder(events); decoder.Next();) {
    if (decoder.type() != format::RecordType::kCall) continue;
    const auto call = decoder.As<format::CallRecord>();
    added.Add(format::HostSampleRecord{.start = call.start - 100,
                                       .python_stack = call.stack,
                                       .state = added.records() % 11,
                                       .page_faults = 300,
                                       .freed_pages = 100,
                                       .thread = call.thread});
  }
  events += added.Take();
}

std::vector<std::string> RecordingSeeds() {
  const ScratchFolder folder;
  const std::filesystem::path file = folder.path() / "seed.tarec";
  std::vector<std::string> seeds;
  std::vector<std::string> recordings = {SeedFile("deep/races.tarec")};
  for (const char* shape : {"storm", "pipeline", "threads", "graph"}) {
    RunProgram({BuildRoot() / "bench/make_recording", shape, "130", file});
    recordings.push_back(ReadFile(file));
  }
  for (const std::string& whole : recordings) {
    std::string payloads[3];
    for (const format::ChunkView& chunk : format::ScanFile(whole).chunks) {
      std::string& largest = payloads[static_cast<size_t>(chunk.kind)];
      if (chunk.payload.size() > largest.size()) largest = chunk.payload;
    }
    AddHostRecords(payloads[0], payloads[1]);
    seeds.push_back(absl::StrFormat("%2$s%1$s%3$s%1$s%4$s", kBetweenPayloads, payloads[0],
                                    payloads[1], payloads[2]));
    seeds.push_back(whole);
  }
  return seeds;
}

// A database in memory, which bytes edit. Changing a database's own bytes would mostly test SQLite.
class EditedDatabase {
 public:
  static constexpr size_t kEditBytes = 6;

  explicit EditedDatabase(const std::string& sql) : database_(nullptr, sqlite3_close) {
    sqlite3* database = nullptr;
    sqlite3_open(":memory:", &database);
    database_.reset(database);
    Query("PRAGMA page_size = 512;" + sql);
    tables_ = Query("SELECT name FROM sqlite_master");
  }

  // The bytes choose an action, a table, a row, a column, and two make a value.
  void Edit(std::string_view edit) {
    const auto byte = [&](size_t i) { return static_cast<uint8_t>(edit[i]); };
    const std::string& table = tables_[byte(1) % tables_.size()];
    const auto columns = Query("SELECT name FROM pragma_table_info('" + table + "')");
    if (columns.empty()) return;
    constexpr const char* kActions[] = {
        "UPDATE %1$s SET [%3$s] = %4$d WHERE rowid = %2$d",
        "UPDATE %1$s SET [%3$s] = [%3$s] + %4$d WHERE rowid = %2$d",
        "UPDATE %1$s SET [%3$s] = [%3$s] - %4$d WHERE rowid = %2$d",
        "UPDATE %1$s SET [%3$s] = %4$d << 48 WHERE rowid = %2$d",
        "UPDATE %1$s SET [%3$s] = (1 << (%4$d %% 64)) - 1 WHERE rowid = %2$d",
        "UPDATE %1$s SET [%3$s] = char(%4$d) WHERE rowid = %2$d",
        "UPDATE %1$s SET [%3$s] = NULL WHERE rowid = %2$d -- %4$d",
        "INSERT INTO %1$s SELECT * FROM %1$s WHERE rowid = %2$d -- %3$s %4$d",
        "DELETE FROM %1$s WHERE rowid = %2$d -- %3$s %4$d",
        "ALTER TABLE %1$s DROP [%3$s] -- %2$d %4$d",
    };
    const auto action =
        absl::ParsedFormat<'s', 'd', 's', 'd'>::New(kActions[byte(0) % std::size(kActions)]);
    Query(absl::StrFormat(*action, table, byte(2) % 12 + 1, columns[byte(3) % columns.size()],
                          byte(4) | byte(5) << 8));
  }

  std::string Bytes() const {
    sqlite3_int64 size = 0;
    const std::unique_ptr<unsigned char, void (*)(void*)> image(
        sqlite3_serialize(database_.get(), "main", &size, 0), sqlite3_free);
    return {image.get(), image.get() + size};
  }

 private:
  std::vector<std::string> Query(const std::string& sql) {
    std::vector<std::string> results;
    const auto collect = [](void* list, int, char** values, char**) {
      static_cast<std::vector<std::string>*>(list)->emplace_back(values[0]);
      return 0;
    };
    sqlite3_exec(database_.get(), sql.c_str(), collect, &results, nullptr);
    return results;
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
  std::vector<std::string> tables_;
};

// Applies the input's edits to a fixture. Three bytes left over damage the file itself.
bool FuzzDatabase(const std::string& sql, std::string_view input) {
  EditedDatabase database(sql);
  for (; input.size() >= EditedDatabase::kEditBytes;
       input.remove_prefix(EditedDatabase::kEditBytes)) {
    database.Edit(input);
  }
  std::string bytes = database.Bytes();
  if (input.size() == 3) {
    const size_t place = static_cast<uint8_t>(input[0]) | static_cast<uint8_t>(input[1]) << 8;
    bytes[place % bytes.size()] = input[2];
  }
  return ReadAndReport("trace.sqlite", bytes, ReadAnyKind);
}

bool FuzzNsys(std::string_view input) {
  static const std::string sql = SeedFile("imports/nsys-2025.sql");
  return FuzzDatabase(sql, input);
}

bool FuzzNvprof(std::string_view input) {
  static const std::string sql = SeedFile("imports/nvprof.sql");
  return FuzzDatabase(sql, input);
}

std::vector<std::string> PytorchSeeds() {
  return {SeedFile("imports/pytorch-2021.json"), SeedFile("imports/pytorch-2025.json"),
          SeedFile("imports/pytorch-rocm6.json")};
}

std::vector<std::string> DatabaseSeeds() {
  return {std::string(8 * EditedDatabase::kEditBytes, 1)};
}

}  // namespace

const std::vector<FuzzTarget>& FuzzTargets() {
  static const std::vector<FuzzTarget> targets = {
      {"recording", FuzzRecording, RecordingSeeds}, {"pytorch", FuzzPytorch, PytorchSeeds},
      {"archive", FuzzArchive, ArchiveSeeds},       {"nsys", FuzzNsys, DatabaseSeeds},
      {"nvprof", FuzzNvprof, DatabaseSeeds},
  };
  return targets;
}

}  // namespace traceanalyze::testing
