// Files of other profilers, made for a test.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "readers/read_trace.h"
#include "support/scratch_folder.h"

namespace traceanalyze::testing {

// The text of a file in tests/fixtures/imports.
std::string ImportFixture(const std::string& name);

// The bytes of the database that this SQL makes.
std::string DatabaseFrom(const std::string& sql);
std::string Gzipped(std::string_view contents);
std::string Replaced(std::string text, std::string_view from, std::string_view to);

Trace ReadPath(const std::filesystem::path& path, const ReadOptions& options = {});
Trace ReadContents(std::string_view contents, const ReadOptions& options = {});

// The cause and the next step, on two lines, for which reading is refused as unusable.
std::string RefusalOfPath(const std::filesystem::path& path, const ReadOptions& options = {});
std::string RefusalOf(std::string_view contents, const ReadOptions& options = {});

// Every operation, call and range, and whether anything was lost, for comparing whole traces.
std::string Listing(const Trace& trace);

// Function names, innermost first.
std::vector<std::string_view> StackOf(const Trace& trace, const Call& call);

}  // namespace traceanalyze::testing
