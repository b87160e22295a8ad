#include "readers/sqlite/database.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "base/error.h"
#include "readers/imports.h"

namespace traceanalyze::testing {
namespace {

constexpr int64_t kLongTable = 50'000;

// Row n holds n and, now and then, a megabyte of text. Every third row is then deleted.
std::string LongTable(const std::string& declaration, const std::string& key) {
  return DatabaseFrom(
      "CREATE TABLE T" + declaration +
      "; WITH RECURSIVE Numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM Numbers WHERE n < " +
      std::to_string(kLongTable) + ") INSERT INTO T SELECT " + key +
      ", n, CASE WHEN n % 9001 = 0 THEN hex(zeroblob(600000)) ELSE 'n' || n END FROM Numbers;"
      "DELETE FROM T WHERE number % 3 = 0;");
}

// Returns how many rows were as they should be, in their order.
int64_t CountRightRows(const std::string& bytes) {
  const ScratchFolder folder;
  const Database database(folder.Write("long.sqlite", bytes), "long.sqlite");
  Rows rows(database, "T");
  const Column number = rows["number"];
  const Column text = rows["text"];
  int64_t right = 0;
  for (int64_t expected = 1; rows.Next(); expected += expected % 3 == 2 ? 2 : 1) {
    const std::string its_text =
        expected % 9001 == 0 ? std::string(1'200'000, '0') : "n" + std::to_string(expected);
    right += int64_t{*number == expected && text.Bytes() == its_text};
  }
  return right;
}

TEST(Database, ReadsALongTableInOrderHoweverItsRowsAreNumbered) {
  constexpr char kColumns[] = "(id INTEGER PRIMARY KEY, number, text)";
  for (const char* key : {"n", "n + 100000", "n - 7", "n << 40"}) {
    EXPECT_EQ(CountRightRows(LongTable(kColumns, key)), kLongTable - kLongTable / 3) << key;
  }
  EXPECT_EQ(CountRightRows(LongTable(std::string(kColumns) + " WITHOUT ROWID", "n")),
            kLongTable - kLongTable / 3);
}

TEST(Database, RefusesALongTableThatIsDamagedInTheMiddle) {
  std::string bytes = LongTable("(id INTEGER PRIMARY KEY, number, text)", "n");
  constexpr size_t kPage = 4096;
  bytes.replace(bytes.find("n30001") / kPage * kPage, kPage, kPage, '\x7f');
  EXPECT_THAT([&] { CountRightRows(bytes); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("damaged or cut-off")));
}

}  // namespace
}  // namespace traceanalyze::testing
