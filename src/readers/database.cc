#include "readers/database.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <sqlite3.h>

#include <new>
#include <utility>

#include "readers/input_error.h"

namespace traceanalyze {
namespace {

std::string ImmutableUri(const std::filesystem::path& file) {
  std::string uri = "file://";
  for (const char c : std::filesystem::absolute(file).string()) {
    if (absl::ascii_isalnum(c) || c == '/') {
      uri += c;
    } else {
      absl::StrAppendFormat(&uri, "%%%02x", static_cast<uint8_t>(c));
    }
  }
  return uri + "?immutable=1";
}

std::string_view BytesAt(sqlite3_stmt* statement, int position) {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement, position));
  if (bytes == nullptr) return {};
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement, position))};
}

}  // namespace

Database::Database(const std::filesystem::path& file, std::filesystem::path origin)
    : origin_(std::move(origin)), connection_(nullptr, sqlite3_close) {
  sqlite3* connection = nullptr;
  const int status =
      sqlite3_open_v2(ImmutableUri(file).c_str(), &connection,
                      SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  if (status != SQLITE_OK) Fail();
  sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  Step(Prepare("PRAGMA cell_size_check = ON").get());

  const Statement tables =
      Prepare("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0");
  while (Step(tables.get())) tables_.emplace(BytesAt(tables.get(), 0));
}

Database::Statement Database::Prepare(const std::string& sql) const {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) {
    Fail();
  }
  return {statement, sqlite3_finalize};
}

bool Database::Step(sqlite3_stmt* statement) const {
  const int status = sqlite3_step(statement);
  if (status != SQLITE_ROW && status != SQLITE_DONE) Fail();
  return status == SQLITE_ROW;
}

void Database::Fail() const {
  if (sqlite3_errcode(connection_.get()) == SQLITE_NOMEM) throw std::bad_alloc();
  throw InputError(origin_,
                   absl::StrFormat("is a damaged or cut-off SQLite database (%s)",
                                   sqlite3_errmsg(connection_.get())),
                   "Copy it again, or export it again from the profiler.");
}

int64_t Column::operator*() const {
  if (!exists()) return 0;
  return sqlite3_value_int64(sqlite3_column_value(rows_->statement_.get(), position_));
}

std::optional<int64_t> Column::Integer() const {
  if (!exists()) return std::nullopt;
  sqlite3_value* value = sqlite3_column_value(rows_->statement_.get(), position_);
  const int type = sqlite3_value_type(value);
  if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) return std::nullopt;
  return sqlite3_value_int64(value);
}

std::string_view Column::Bytes() const {
  return exists() ? BytesAt(rows_->statement_.get(), position_) : std::string_view();
}

// Table and column names come from the readers, never from the file, so they need no escaping.
Rows::Rows(const Database& database, std::string table)
    : database_(database), table_(std::move(table)) {
  if (!database.Has(table_)) return;
  // This leaves out computed columns.
  const Database::Statement columns = database.Prepare("PRAGMA table_info(" + table_ + ")");
  while (database.Step(columns.get())) present_.emplace(BytesAt(columns.get(), 1));
}

Column Rows::operator[](std::string_view column) {
  if (!present_.contains(column)) return {*this, -1};
  selected_.push_back(absl::StrFormat("[%s]", column));
  return {*this, static_cast<int>(selected_.size()) - 1};
}

Column Rows::Required(std::string_view column) {
  if (database_.Has(table_) && !present_.contains(column)) {
    throw InputError(database_.origin(),
                     absl::StrFormat("has no column %s in its table %s", column, table_),
                     "Export it again from the profiler, with all its columns.");
  }
  return (*this)[column];
}

bool Rows::Next() {
  if (selected_.empty()) return false;
  if (!statement_) {
    statement_ = database_.Prepare(
        absl::StrFormat("SELECT %s FROM %s", absl::StrJoin(selected_, ", "), table_));
  }
  return database_.Step(statement_.get());
}

}  // namespace traceanalyze
