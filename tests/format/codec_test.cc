#include "format/codec.h"

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

namespace traceanalyze::format {
namespace {

struct WidestRecord {
  static constexpr auto kType = static_cast<RecordType>(kRecordTypes - 1);
  Fields fields = {};
};

TEST(Codec, KeepsAnyFieldsAndText) {
  std::mt19937_64 random(1);
  std::vector<std::pair<Fields, std::string>> written;
  Encoder encoder;
  WidestRecord record;
  for (int i = 0; i < 2000; ++i) {
    for (uint64_t& field : record.fields) {
      if (random() % 3 == 0) field = random() >> random() % 64;
    }
    written.emplace_back(record.fields, std::string(random() % 4 * 50, static_cast<char>(i)));
    encoder.Add(record, written.back().second);
  }
  const std::string payload = encoder.Take();
  Decoder decoder(payload);
  for (const auto& [fields, text] : written) {
    ASSERT_TRUE(decoder.Next());
    ASSERT_EQ(decoder.As<WidestRecord>().fields, fields);
    ASSERT_EQ(decoder.text(), text);
  }
  EXPECT_FALSE(decoder.Next());
  EXPECT_FALSE(decoder.malformed());
}

TEST(Codec, WritesOnlyWhatChanged) {
  Encoder encoder;
  encoder.Add(RangeEndRecord{.time = 300, .id = 1});
  encoder.Add(RangeEndRecord{.time = 299, .id = 1});
  EXPECT_EQ(encoder.Take(), "\x16\x03\xD8\x04\x02\x16\x01\x01");
}

TEST(Codec, ChunksStandAlone) {
  Encoder encoder;
  encoder.Add(RangeEndRecord{.time = 5});
  const std::string first = encoder.Take();
  encoder.Add(RangeEndRecord{.time = 5});
  EXPECT_EQ(encoder.Take(), first);
}

struct ShorterEnd {
  static constexpr RecordType kType = RecordType::kRangeEnd;
  uint64_t time;
};

TEST(Codec, FieldsMayBeAppended) {
  Encoder encoder;
  encoder.Add(ShorterEnd{7});
  encoder.Add(RangeEndRecord{.time = 8, .id = 9});
  const std::string payload = encoder.Take();
  Decoder decoder(payload);
  ASSERT_TRUE(decoder.Next());
  EXPECT_EQ(decoder.As<RangeEndRecord>().id, 0);
  ASSERT_TRUE(decoder.Next());
  EXPECT_EQ(decoder.As<ShorterEnd>().time, 8);
}

TEST(Codec, StopsAtBytesThatAreNoRecord) {
  for (const std::string_view payload :
       {"\x7F\x01\x01", "\x16\x01", "\x16\x01\x80", "\x16\x80\x80\x04\x01", "\x96\x01\x01\x05text",
        "\x16\x01\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01"}) {
    Decoder decoder(payload);
    EXPECT_FALSE(decoder.Next());
    EXPECT_TRUE(decoder.malformed());
  }
}

}  // namespace
}  // namespace traceanalyze::format
