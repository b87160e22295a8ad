#include "symbols/symbolizer.h"

#include <absl/strings/escaping.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <filesystem>
#include <string>
#include <vector>

#include "format/chunks.h"
#include "format/parts.h"
#include "support/program.h"
#include "support/scratch_folder.h"
#include "symbols/elf_file.h"
#include "symbols/recorded_stacks.h"
#include "symbols/symbol_file.h"

namespace traceanalyze {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Prints the offset of the call on line 5.
constexpr char kInliningProgram[] = R"(extern "C" int printf(const char*, ...);
extern "C" char __executable_start;
[[gnu::noinline]] long Here() { return (char*)__builtin_return_address(0) - &__executable_start; }
namespace app {
[[gnu::always_inline]] inline long Inner() { return Here() - 1; }
[[gnu::noinline]] void Outer(int) { printf("%ld", Inner()); }
}
int main(int count, char**) { app::Outer(count); }
)";

class SymbolizerTest : public ::testing::Test {
 protected:
  static std::string Run(const std::vector<std::string>& command) {
    const testing::Outcome outcome = testing::RunProgram(command);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  void Build(const std::vector<std::string>& flags) {
    std::vector<std::string> command = {"env", "-C",    folder_.path(), TRACEANALYZE_COMPILER,
                                        "-O2", "-fPIE", "-pie",         "-Wl,--build-id",
                                        "-o",  "app",   "app.cc"};
    command.insert(command.end(), flags.begin(), flags.end());
    Run(command);
    offset_ = std::stoull(Run({program_}));
    Identify();
  }

  void Identify() {
    const ElfFile file(program_);
    module_ = {program_, std::string(file.BuildId()), file.bytes(), file.modified_seconds()};
  }

  void MoveDebugInfoTo(const fs::path& file) {
    fs::create_directories(file.parent_path());
    Run({"objcopy", "--only-keep-debug", "--compress-debug-sections", program_, file});
    Run({"objcopy", "--strip-all", "--add-gnu-debuglink=" + file.string(), program_});
    Identify();
  }

  std::optional<InlineChain> Resolve() const {
    const auto chains = Symbolize(module_, {&offset_, 1}, debug_root_);
    return chains ? std::optional(chains->front()) : std::nullopt;
  }

  InlineChain ExactLines() const {
    return {{"app::Inner()", source_, 5}, {"app::Outer(int)", source_, 6}};
  }

  const testing::ScratchFolder folder_;
  const fs::path source_ = folder_.Write("app.cc", kInliningProgram);
  const fs::path program_ = folder_.path() / "app";
  const fs::path debug_root_ = folder_.path() / "debug root";
  ModuleIdentity module_;
  uint64_t offset_ = 0;
};

TEST_F(SymbolizerTest, FindsInlinedFramesInEveryKindOfDwarf) {
  for (const std::string flag : {"-gdwarf-4", "-gdwarf-5", "-gsplit-dwarf"}) {
    Build({"-g", flag});
    EXPECT_EQ(Resolve(), ExactLines()) << flag;
  }
}

TEST_F(SymbolizerTest, NeedsNoAddressRangeTable) {
  Build({"-g"});
  Run({"objcopy", "--remove-section=.debug_aranges", program_});
  EXPECT_EQ(Resolve(), ExactLines());
}

TEST_F(SymbolizerTest, GivesWhatIsLeftWithoutDebugInformation) {
  Build({});
  EXPECT_EQ(Resolve(), InlineChain{{"app::Outer(int)"}});
  Run({"strip", program_});
  EXPECT_EQ(Resolve(), InlineChain{Symbol{}});
}

TEST_F(SymbolizerTest, FollowsADebugLinkAndChecksWhatItFinds) {
  for (const std::string flag : {"-Wl,--build-id", "-Wl,--build-id=none"}) {
    Build({"-g", flag});
    const fs::path debug_file = folder_.path() / ".debug" / "app.debug";
    MoveDebugInfoTo(debug_file);
    EXPECT_EQ(Resolve(), ExactLines()) << flag;
    fs::copy_file("/proc/self/exe", debug_file, fs::copy_options::overwrite_existing);
    EXPECT_EQ(Resolve(), InlineChain{Symbol{}}) << flag;
  }
}

TEST_F(SymbolizerTest, FindsADebugFileByBuildIdEvenWithoutTheProgram) {
  Build({"-g"});
  const std::string id = absl::BytesToHexString(module_.build_id);
  MoveDebugInfoTo(debug_root_ / ".build-id" / id.substr(0, 2) / (id.substr(2) + ".debug"));
  fs::remove(program_);
  EXPECT_EQ(Resolve(), ExactLines());
}

TEST_F(SymbolizerTest, RefusesAnyOtherFileAtThatPath) {
  Build({"-g", "-Wl,--build-id=none"});
  ++module_.modified_seconds;
  EXPECT_EQ(Resolve(), std::nullopt);
  module_.build_id = "another";
  EXPECT_EQ(Resolve(), std::nullopt);
  folder_.Write("app", "not a program");
  EXPECT_EQ(Resolve(), std::nullopt);
  fs::remove(program_);
  ASSERT_EQ(mkfifo(program_.c_str(), 0600), 0);
  EXPECT_EQ(Resolve(), std::nullopt);
}

std::string RecordingOfFrame(uint64_t id, const ModuleIdentity& module, uint64_t offset) {
  format::Encoder records;
  records.Add(format::StringRecord{1}, module.path);
  records.Add(format::ModuleRecord{.id = 1, .path = 1}, module.build_id);
  records.Add(format::FrameRecord{.id = id, .offset = offset, .module = 1});
  return format::FileEncoder::Header() +
         format::FileEncoder().Chunk(format::ChunkKind::kDefinitions, records);
}

TEST_F(SymbolizerTest, StoredSymbolsOutliveTheProgram) {
  Build({"-g"});
  const std::string bytes = RecordingOfFrame(1, module_, offset_);
  const fs::path file = folder_.path() / "process.tarec";
  const auto resolve = [&] { return ResolveStacks(file, format::ScanFile(bytes)); };

  EXPECT_EQ(resolve().frames[1].symbols, ExactLines());
  fs::remove(program_);
  EXPECT_EQ(resolve().frames[1].symbols, ExactLines());
  EXPECT_THAT(resolve().missing_modules, ElementsAre());

  fs::resize_file(SymbolFileOf(file), fs::file_size(SymbolFileOf(file)) - 1);
  EXPECT_THAT(resolve().frames[1].symbols, ElementsAre());
  EXPECT_THAT(resolve().missing_modules, ElementsAre(HasSubstr("/app")));
}

TEST_F(SymbolizerTest, OnePartOfARingLeavesTheSymbolsOfTheOthers) {
  Build({"-g"});
  const auto resolve_frame_of_part = [&](uint64_t number) {
    const std::string bytes = RecordingOfFrame(number, module_, offset_);
    const fs::path part = folder_.path() / ("process" + format::PartSuffix(7, number) + ".tarec");
    return ResolveStacks(part, format::ScanFile(bytes)).frames[number].symbols;
  };
  for (const uint64_t number : {1, 2}) EXPECT_EQ(resolve_frame_of_part(number), ExactLines());
  fs::remove(program_);
  for (const uint64_t number : {1, 2}) EXPECT_EQ(resolve_frame_of_part(number), ExactLines());
}

}  // namespace
}  // namespace traceanalyze
