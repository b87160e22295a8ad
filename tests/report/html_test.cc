#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "report/analyzed.h"

namespace traceanalyze::testing {
namespace {

std::string PageOf(const SampleRun& run) { return Analyzed(run.Trace(), {"--format", "html"}); }

TEST(HtmlReport, GivesItsFindingsWithoutAScriptAndKeepsNamesAsText) {
  const std::string page = PageOf(HostileRun());
  EXPECT_THAT(page, ::testing::HasSubstr("<h1>Serialized."));
  EXPECT_THAT(page, ::testing::HasSubstr("warning[pageable-copy]"));
  EXPECT_THAT(page, ::testing::HasSubstr("&lt;img src=x onerror=&quot;"));
  EXPECT_THAT(page, ::testing::Not(::testing::HasSubstr("<img")));
}

TEST(HtmlReport, WorksInChromium) {
  if (!IsOnPath("chromium") || !IsOnPath("node") ||
      !std::filesystem::exists(SourceRoot() / "node_modules/playwright-core")) {
    GTEST_SKIP() << "skipped: this needs chromium, node and npm ci";
  }
  const ScratchFolder folder;
  const std::string source = folder.Write("train.py", "batch = batch.to(device)\n");
  folder.Write("faulty.html", PageOf({.pageable = true, .line = 1, .file = source}));
  folder.Write("healthy.html", PageOf({}));
  folder.Write("long.html", PageOf({.steps = 1500, .seed = 1}));
  folder.Write("hostile.html", PageOf(HostileRun()));
  folder.Write("empty.html", PageOf({.steps = 0}));
  const Outcome outcome =
      RunProgram({"node", SourceRoot() / "tests/report/browser.mjs", folder.path()});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

}  // namespace
}  // namespace traceanalyze::testing
