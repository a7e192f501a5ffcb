// Source positions, call stacks, seeking and reading by epochs.
#include "recording.h"

#include <algorithm>
#include <atomic>
#include <fstream>
#include <map>

namespace memreel::test {
namespace {

std::string lineOf(const SourceLocation &location) {
  std::ifstream source(std::filesystem::path(location.directory) / location.file);
  std::string line;
  for (uint32_t i = 0; i < location.line; ++i)
    std::getline(source, line);
  return line;
}

/// Each frame's function, and the word that its position points at.
std::string describe(const CallStack &stack) {
  std::string text;
  for (const SourceLocation *frame : stack.frames) {
    const std::string rest = lineOf(*frame).substr(frame->column - 1);
    const std::string_view function = frame->function.substr(frame->function.rfind(':') + 1);
    text += std::string(function) + "[" + rest.substr(0, rest.find_first_of(" (")) + "] ";
  }
  return text + (stack.cut ? "cut" : "");
}

std::string describe(const Cursor &cursor, const Access &access) {
  std::string text = access.position.toString() + (access.isWrite() ? " write " : " read ") +
                     std::to_string(access.address) + " " + std::to_string(valueOf(access));
  for (const SourceLocation *frame : cursor.callStack().frames)
    text += " " + std::to_string(frame->line);
  return text;
}

std::vector<std::string> rest(Cursor cursor, size_t most = SIZE_MAX) {
  std::vector<std::string> all;
  for (const Access *access = nullptr; all.size() < most && (access = cursor.next());)
    all.push_back(describe(cursor, *access));
  return all;
}

class Reading : public testing::TestWithParam<const char *> {
protected:
  // A tail call leaves no frame.
  const Recorded program_{"stacks.cpp", std::string(GetParam()) + " -fno-optimize-sibling-calls"};
};

INSTANTIATE_TEST_SUITE_P(Levels, Reading, testing::Values("-O0", "-O2"));

TEST_P(Reading, GivesTheCallStackOnEveryPath) {
  const std::string twoDeep = "descend[descend] descend[descend] ";
  const std::map<uint64_t, std::string> expected{
      {1, "probe[=] main[probe] "},
      {2, "probe[=] innerInlined[probe] outerInlined[innerInlined] main[outerInlined] "},
      {3, "probe[=] descend[probe] " + twoDeep + twoDeep + "main[descend] "},
      {4, "probe[=] descend[probe] " + twoDeep + "main[descend] "},
      {5, "probe[=] compare[probe] sorter[std::qsort] main[sorter] "},
      {6, "probe[=] sorter[probe] main[sorter] "},
      {7, "probe[=] ~Guard[probe] guarded[}] catcher[guarded] main[catcher] "},
      {8, "probe[=] catcher[probe] main[catcher] "},
      {9, "probe[=] catcher[probe] main[catcher] "},
      {10, "probe[=] jumper[probe] between[jumper] lander[between] main[lander] "},
      {11, "probe[=] lander[probe] main[lander] "},
      {12, "probe[=] main[probe] "},
  };
  for (const char *options : {"", "--epoch-ticks 1", "--epoch-ticks 17", "--epoch-ticks 100"}) {
    std::map<uint64_t, std::string> found;
    Cursor cursor = program_.record(options).read();
    while (const Access *access = cursor.next())
      if (const uint64_t path = probeOf(*access); path != 0 && access->site->location->function == "probe")
        found[path] = describe(cursor.callStack());
    EXPECT_EQ(found, expected) << options;
  }
}

TEST_P(Reading, ACallPathIsTheStackWithRecursionFolded) {
  for (const char *options : {"", "--epoch-ticks 17"}) {
    const Trace trace = program_.record(options);
    Cursor cursor = trace.read();
    size_t folded = 0;
    while (const Access *access = cursor.next()) {
      std::vector<const SourceLocation *> path;
      for (const SourceLocation *frame = access->site->location; frame; frame = frame->inlinedAt)
        path.push_back(frame);
      for (const CallPath *link = &cursor.callPath(); link->call; link = link->caller)
        for (const SourceLocation *frame = link->call; frame; frame = frame->inlinedAt)
          path.push_back(frame);
      std::vector<const SourceLocation *> stack = cursor.callStack().frames;
      const auto repeats = std::ranges::unique(stack);
      folded += repeats.size();
      stack.erase(repeats.begin(), repeats.end());
      ASSERT_EQ(path, stack) << options << " at " << access->position.toString();
    }
    EXPECT_GT(folded, 0U);
  }
}

TEST_P(Reading, TellsOfEachCallOnce) {
  for (const char *options : {"", "--epoch-ticks 17"}) {
    const Trace trace = program_.record(options);
    Cursor cursor = trace.read();
    std::map<std::string_view, int> calls;
    cursor.onCall([&](const CallPath &, const SourceLocation &reached) {
      const SourceLocation *outermost = &reached;
      while (outermost->inlinedAt)
        outermost = outermost->inlinedAt;
      ++calls[outermost->function];
    });
    while (cursor.next()) {
    }
    EXPECT_EQ(calls["main"], 1) << options;
    EXPECT_EQ(calls["descend"], 5) << options;
    EXPECT_EQ(calls["lander"], 1) << options;
  }
}

TEST_P(Reading, PlacesAnInlinedAccess) {
  Cursor cursor = program_.record("").read();
  const Access *access = cursor.next();
  while (access && !(access->isWrite() && lineOf(*access->site->location) == "    work = i;"))
    access = cursor.next();
  ASSERT_NE(access, nullptr);
  const SourceLocation &location = *access->site->location;
  EXPECT_EQ(location.function, "pass");
  EXPECT_TRUE(location.file.ends_with("stacks.cpp"));
  EXPECT_EQ(access->site->size, sizeof(int));
  ASSERT_NE(location.inlinedAt, nullptr);
  EXPECT_EQ(location.inlinedAt->function, "probe");
  EXPECT_EQ(location.inlinedAt->inlinedAt, nullptr);
  EXPECT_EQ(describe(cursor.callStack()), "pass[=] probe[pass] main[probe] ");
}

TEST_P(Reading, SeekingEqualsReadingOn) {
  for (const char *options : {"", "--epoch-ticks 50"}) {
    const Trace trace = program_.record(options);
    const std::vector<std::string> all = rest(trace.read());
    ASSERT_GT(all.size(), 700U);
    const auto tickOf = [](const std::string &line) { return Position::parse(line.substr(0, line.find(' ')))->tick; };
    // Ticks that are no access count too, and so does the one past the end.
    for (uint64_t tick = 0; tick <= trace.epochs().back().endTick; tick += tick % 7 + 1) {
      const auto first = std::ranges::lower_bound(all, tick, {}, tickOf);
      const std::vector expected(first, first + std::min<ptrdiff_t>(all.end() - first, 60));
      ASSERT_EQ(rest(trace.read(Position{trace.streams().front().id, tick}), 60), expected)
          << options << " at " << tick;
    }
    EXPECT_EQ(trace.read(Position{trace.streams().front().id, trace.epochs().back().endTick}).next(), nullptr);
    EXPECT_THROW(trace.read(Position{99, 0}), Error);
  }
}

TEST_P(Reading, EpochsInParallelMakeUpTheWhole) {
  const Trace trace = program_.record("--epoch-ticks 20");
  ASSERT_GT(trace.epochs().size(), 10U);
  for (const unsigned jobs : {0U, 1U, 5U}) {
    std::vector<std::vector<std::string>> parts(trace.epochs().size());
    std::atomic<size_t> visits = 0;
    std::atomic<size_t> counted = 0;
    trace.forEachEpoch(
        [&](size_t index) {
          ++visits;
          parts[index] = rest(trace.read(trace.epochs()[index]));
          const EpochSummary summary = trace.verify(trace.epochs()[index]);
          counted += summary.reads + summary.writes;
        },
        jobs);
    std::vector<std::string> joined;
    for (const auto &part : parts)
      joined.insert(joined.end(), part.begin(), part.end());
    EXPECT_EQ(visits, parts.size());
    EXPECT_EQ(counted, joined.size());
    EXPECT_EQ(joined, rest(trace.read()));
  }

  size_t started = 0;
  const auto failAtThird = [&](size_t index) {
    ++started;
    if (index == 2)
      throw std::range_error("third");
  };
  EXPECT_THROW(trace.forEachEpoch(failAtThird, 1), std::range_error);
  EXPECT_EQ(started, 3U);
  EXPECT_THROW(trace.forEachEpoch([](size_t) { throw std::range_error("all"); }, 4), std::range_error);
}

} // namespace
} // namespace memreel::test
