#include "readers/imports.h"

#include <absl/strings/str_format.h>
#include <gtest/gtest.h>
#include <sqlite3.h>
#include <zlib.h>

#include "base/error.h"
#include "support/program.h"

namespace traceanalyze::testing {

std::string ImportFixture(const std::string& name) {
  return ReadFile(SourceRoot() / "tests/fixtures/imports" / name);
}

std::string DatabaseFrom(const std::string& sql) {
  sqlite3* database = nullptr;
  sqlite3_open(":memory:", &database);
  EXPECT_EQ(sqlite3_exec(database, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK)
      << sqlite3_errmsg(database);
  sqlite3_int64 size = 0;
  unsigned char* image = sqlite3_serialize(database, "main", &size, 0);
  std::string bytes(image, image + size);
  sqlite3_free(image);
  sqlite3_close(database);
  return bytes;
}

std::string Gzipped(std::string_view contents) {
  const ScratchFolder folder;
  const std::filesystem::path file = folder.path() / "packed";
  gzFile packed = gzopen(file.c_str(), "wb");
  gzwrite(packed, contents.data(), contents.size());
  gzclose(packed);
  return ReadFile(file);
}

std::string Replaced(std::string text, std::string_view from, std::string_view to) {
  EXPECT_NE(text.find(from), std::string::npos) << from;
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

Trace ReadPath(const std::filesystem::path& path, const ReadOptions& options) {
  return ReadTrace({&path, 1}, options);
}

Trace ReadContents(std::string_view contents, const ReadOptions& options) {
  const ScratchFolder folder;
  return ReadPath(folder.Write("trace", contents), options);
}

std::string RefusalOfPath(const std::filesystem::path& path, const ReadOptions& options) {
  try {
    ReadPath(path, options);
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ExitCode::kUnusableInput);
    return std::string(error.what()) + "\n" + error.next_step();
  }
  return "accepted";
}

std::string RefusalOf(std::string_view contents, const ReadOptions& options) {
  const ScratchFolder folder;
  return RefusalOfPath(folder.Write("trace", contents), options);
}

std::string Listing(const Trace& trace) {
  std::string text = trace.losses.Any() ? "incomplete\n" : "";
  for (const Op& op : trace.ops) {
    absl::StrAppendFormat(&text, "op %d-%d %s, %d bytes, stream %d, call %d\n", op.time.start,
                          op.time.end, trace.strings[op.name], op.bytes, op.stream, op.call);
  }
  for (const Call& call : trace.calls) {
    absl::StrAppendFormat(&text, "call %d-%d %s, stream %d, record %d\n", call.time.start,
                          call.time.end, trace.strings[call.name], call.stream, call.event_record);
  }
  for (const Range& range : trace.ranges) {
    absl::StrAppendFormat(&text, "range %d-%d %s\n", range.time.start, range.time.end,
                          trace.strings[range.name]);
  }
  return text;
}

std::vector<std::string_view> StackOf(const Trace& trace, const Call& call) {
  std::vector<std::string_view> names;
  for (StackIndex node = call.stack; node != kNone; node = trace.stacks[node].caller) {
    names.push_back(trace.strings[trace.frames[trace.stacks[node].frame].function]);
  }
  return names;
}

}  // namespace traceanalyze::testing
