#include "support/json_schema.h"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <vector>

#include "support/program.h"
#include "support/scratch_folder.h"

namespace traceanalyze::testing {
namespace {

using nlohmann::json;

// Adds a schema, and all that it refers to or is made of.
void Expand(const json& root, const json& schema, std::vector<const json*>& parts) {
  parts.push_back(&schema);
  if (schema.contains("$ref")) {
    Expand(root, root.at(json::json_pointer(schema["$ref"].get<std::string>().substr(1))), parts);
  }
  for (const char* list : {"allOf", "anyOf"}) {
    if (!schema.contains(list)) continue;
    for (const json& part : schema[list]) Expand(root, part, parts);
  }
}

void ExpectDescribed(const json& root, const json& schema, const json& value,
                     const std::string& path) {
  if (!value.is_structured()) return;
  std::vector<const json*> parts;
  Expand(root, schema, parts);
  for (const auto& [key, item] : value.items()) {
    const json* described = nullptr;
    const char* others = value.is_array() ? "items" : "additionalProperties";
    for (const json* part : parts) {
      if (part->contains(others)) described = &part->at(others);
      if (part->contains("properties") && part->at("properties").contains(key)) {
        described = &part->at("properties").at(key);
      }
    }
    const std::string where = std::string(path).append("/").append(key);
    ASSERT_NE(described, nullptr) << where << " is not in the schema";
    if (value.is_object()) {
      const std::string description = described->value("description", "");
      EXPECT_FALSE(description.empty()) << where;
      const bool is_time = key.ends_with("_ns") && !value.at(key).is_object();
      EXPECT_TRUE(!is_time || description.find("nanoseconds") != std::string::npos ||
                  description.find("unit") != std::string::npos)
          << where << " has no unit";
    }
    ExpectDescribed(root, *described, item, where);
  }
}

}  // namespace

void ExpectDescribedBySchema(const std::string& text, const std::string& name) {
  const std::filesystem::path file = SourceRoot() / "schemas" / (name + ".schema.json");
  const json schema = json::parse(ReadFile(file));
  ExpectDescribed(schema, schema, json::parse(text), "");

  if (!IsOnPath("jsonschema")) GTEST_SKIP() << "skipped: python3-jsonschema is not installed";
  const ScratchFolder folder;
  const Outcome validation =
      RunProgram({"jsonschema", "-i", folder.Write("instance.json", text), file});
  EXPECT_EQ(validation.status, 0) << validation.err;
}

}  // namespace traceanalyze::testing
