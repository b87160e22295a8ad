#include "base/output.h"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>
#include <iterator>
#include <stdexcept>

#include "base/error.h"
#include "support/scratch_folder.h"

namespace traceanalyze {
namespace {

class Output : public ::testing::Test {
 protected:
  static void WriteNew(std::ostream& out) { out << "new" << std::flush; }

  void ExpectOnly(const std::string& contents) const {
    EXPECT_EQ(testing::ReadFile(file_), contents);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_.path()), {}), 1);
  }

  testing::ScratchFolder folder_;
  std::filesystem::path file_ = folder_.Write("report.json", "old");
};

TEST_F(Output, ReplacesTheFileOnlyOnceItIsWhole) {
  WriteFileAtomically(file_, [&](std::ostream& out) {
    WriteNew(out);
    EXPECT_EQ(testing::ReadFile(file_), "old");
  });
  ExpectOnly("new");
}

TEST_F(Output, KeepsALink) {
  const auto link = folder_.path() / "latest.json";
  std::filesystem::create_symlink("report.json", link);
  WriteFileAtomically(link, WriteNew);
  EXPECT_TRUE(std::filesystem::is_symlink(link));
  EXPECT_EQ(testing::ReadFile(file_), "new");
}

TEST_F(Output, LeavesNothingAfterAnException) {
  const auto fail = [](std::ostream& out) {
    WriteNew(out);
    throw std::runtime_error("halfway");
  };
  EXPECT_THROW(WriteFileAtomically(file_, fail), std::runtime_error);
  ExpectOnly("old");
}

TEST_F(Output, LeavesNothingAfterCtrlC) {
  const auto interrupted = [&] {
    std::signal(SIGINT, SIG_DFL);
    WriteFileAtomically(file_, [](std::ostream& out) {
      WriteNew(out);
      std::raise(SIGINT);
    });
  };
  EXPECT_EXIT(interrupted(), ::testing::KilledBySignal(SIGINT), "");
  ExpectOnly("old");
}

TEST_F(Output, FailsWhenTheFileCannotGrow) {
  rlimit usual = {};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tiny = {1, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tiny);
  EXPECT_THROW(WriteFileAtomically(file_, WriteNew), Error);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  ExpectOnly("old");
}

TEST_F(Output, RefusesWhatCannotBeAFile) {
  EXPECT_THROW(RequireWritable(folder_.path() / "missing" / "report.json"), Error);
  EXPECT_THROW(RequireWritable(file_ / "report.json"), Error);
  EXPECT_THROW(RequireWritable(folder_.path()), Error);
}

}  // namespace
}  // namespace traceanalyze
