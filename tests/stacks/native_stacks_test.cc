#include <alloca.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "collector/stacks/stack_capture.h"
#include "stacks/journal_bytes.h"
#include "stacks/resolved_stacks.h"

namespace traceanalyze::collector {
namespace {

// Code after a call keeps the compiler from turning the call into a jump.
void KeepFrame(const void* variable = nullptr) { asm volatile("" : : "r"(variable) : "memory"); }

// Stands for cudaMemcpy.
[[gnu::noinline]] StackId EnterApi(StackCapture& capture) {
  int arguments = 0;
  const StackId id =
      capture.Capture(ApiRole::kCopy, reinterpret_cast<const void*>(&EnterApi), &arguments).id;
  KeepFrame(&arguments);
  return id;
}

// Calls the API through one function for each letter of `path`. Those of 'a' and 'b' have frames of
// one size, and that of 'v' varies.
[[gnu::always_inline]] inline StackId Follow(StackCapture& capture, const char* path);

template <char kLetter>
[[gnu::noinline]] StackId Step(StackCapture& capture, const char* rest) {
  static thread_local size_t calls = 0;
  char variables[kLetter == 'c' ? 200 : 8] = {};
  KeepFrame(variables);
  if (kLetter == 'v') KeepFrame(alloca(16 * (++calls % 23)));
  const StackId id = Follow(capture, rest);
  asm volatile("" : : "r"(kLetter) : "memory");  // Or the linker may fold 'a' and 'b' into one.
  return id;
}

StackId Follow(StackCapture& capture, const char* path) {
  if (*path == '\0') return EnterApi(capture);
  const auto step = *path == 'a'   ? Step<'a'>
                    : *path == 'b' ? Step<'b'>
                    : *path == 'c' ? Step<'c'>
                                   : Step<'v'>;
  return step(capture, path + 1);
}

std::string PathIn(const std::vector<Symbol>& stack) {
  std::string path;
  for (auto frame = stack.rbegin(); frame != stack.rend(); ++frame) {
    const size_t at = frame->function.find("Step<(char)");
    if (at != std::string::npos)
      path += static_cast<char>(std::stoi(frame->function.substr(at + 11)));
  }
  return path;
}

using Captures = std::map<std::pair<StackId, std::string>, int>;

Captures CaptureRandomPaths(StackCapture& capture, unsigned seed) {
  std::mt19937 random(seed);
  Captures captures;
  for (int round = 0; round < 3000; ++round) {
    std::string path(random() % 5, ' ');
    for (char& letter : path) letter = "abcv"[random() % 4];
    ++captures[{Follow(capture, path.c_str()), path}];
  }
  return captures;
}

class RandomStacksTest : public ::testing::TestWithParam<size_t> {};

TEST_P(RandomStacksTest, AreNeverMistakenForEachOther) {
  Journal journal;
  StackCapture capture(journal, GetParam());
  std::vector<Captures> captures(4);
  std::vector<std::thread> threads;
  for (unsigned seed = 0; seed < captures.size(); ++seed) {
    threads.emplace_back([&, seed] { captures[seed] = CaptureRandomPaths(capture, seed); });
  }
  for (std::thread& thread : threads) thread.join();

  const testing::ResolvedStacks stacks(testing::FileBytesOf(journal));
  for (const Captures& of_thread : captures) {
    for (const auto& [seen, count] : of_thread) ASSERT_EQ(PathIn(stacks[seen.first]), seen.second);
  }
  EXPECT_LT(stacks.nodes(), 3000) << "12,000 captures have only 341 paths between them";
}

INSTANTIATE_TEST_SUITE_P(WithAmpleAndScarceMemory, RandomStacksTest,
                         ::testing::Values(StackCapture::kDefaultCacheEntries, 256));

TEST(NativeStacksTest, StartAtTheLineThatCalledTheApi) {
  if (!kReturnSlotsAreKnown) GTEST_SKIP() << "frames are left out only on x86-64";
  Journal journal;
  StackCapture capture(journal);
  const std::pair first(EnterApi(capture), __LINE__);
  const std::pair second(EnterApi(capture), __LINE__);
  const testing::ResolvedStacks stacks(testing::FileBytesOf(journal));
  for (const auto& [id, line] : {first, second}) {
    EXPECT_THAT(stacks[id].at(0).file, ::testing::EndsWith("native_stacks_test.cc"));
    EXPECT_EQ(stacks[id].at(0).line, line);
  }
}

TEST(NativeStacksTest, AreWholeIfTheVariableIsNotOnTheStack) {
  Journal journal;
  StackCapture capture(journal);
  StackId id = kNoStack;
  std::thread([&] {
    static thread_local int just_above_the_stack = 0;
    id = capture.Capture(ApiRole::kCopy, nullptr, &just_above_the_stack).id;
  }).join();
  EXPECT_THAT(testing::ResolvedStacks(testing::FileBytesOf(journal))[id],
              ::testing::Contains(
                  ::testing::Field(&Symbol::function, ::testing::HasSubstr("NotOnTheStack"))));
}

TEST(NativeStacksTest, AreNotRememberedAcrossASignalHandler) {
  static NativeStack stack;
  const auto previous = std::signal(SIGUSR1, [](int) { UnwindWithSlots(nullptr, stack); });
  std::raise(SIGUSR1);
  std::signal(SIGUSR1, previous);
  EXPECT_GT(stack.depth, 3);
  EXPECT_TRUE(stack.slots.empty());
}

TEST(NativeStacksTest, AreTheSameWithAndWithoutLibunwind) {
  const FastUnwinder with;
  const FastUnwinder without("libmissing.so");
  if (!with.has_libunwind()) GTEST_SKIP() << "libunwind is not installed";
  ASSERT_FALSE(without.has_libunwind());
  const auto outermost_frames = [](const FastUnwinder& unwinder) {
    NativeStack stack;
    unwinder.Unwind(stack);
    const auto end = stack.return_addresses.begin() + stack.depth;
    return std::vector(end - std::min<size_t>(stack.depth, 6), end);
  };
  EXPECT_THAT(outermost_frames(with), ::testing::SizeIs(6));
  EXPECT_EQ(outermost_frames(with), outermost_frames(without));
}

}  // namespace
}  // namespace traceanalyze::collector
