// A trace holds every access that happened before the program died, and marks any that may not have.
#include "recording.h"

#include <csignal>
#include <fstream>

namespace memreel::test {
namespace {

constexpr int kSignalled = 128;

/// From the first probe on: a probe's number, or r or w, each with a question mark if it is uncertain.
std::string lastAccesses(const Trace &trace) {
  std::string text;
  Cursor cursor = trace.read();
  while (const Access *access = cursor.next()) {
    const uint64_t probe = probeOf(*access);
    if (probe == 1 || !text.empty())
      text += (probe ? std::to_string(probe) : access->isWrite() ? "w" : "r") + (access->uncertain ? "?" : "");
  }
  return text;
}

TEST(Endings, AFaultEndsTheTraceAtItsAccess) {
  const Recorded program("endings.c", "-O2");
  const std::pair<std::string, std::string> ways[] = {
      {"load-null", "123"},      {"store-null", "123"},          {"store-constant", "123"}, {"increment-null", "123"},
      {"load-wild", "123"},      {"increment-constant", "123r"}, {"store-wild", "123"},     {"increment-wild", "123"},
      {"copy-constant", "123r"}, {"copy-null", "123r"},          {"fill-null", "123"},      {"fill-constant", "123"},
  };
  for (const auto &[way, expected] : ways) {
    for (const char *options : {"", "--epoch-ticks 1"}) {
      SCOPED_TRACE(way + " " + options);
      const Trace trace = program.record(options, way, kSignalled + SIGSEGV);
      EXPECT_EQ(lastAccesses(trace), expected);
      const Stream &stream = trace.streams().front();
      EXPECT_EQ(stream.signal, uint32_t{SIGSEGV});
      if (way.starts_with("fill"))
        continue; // it fails in the C library, anywhere in its range
      EXPECT_EQ(stream.ending, Ending::Fault);
      EXPECT_EQ(stream.faultAddress.has_value(), !way.ends_with("wild"));
      EXPECT_EQ(stream.faultAddress == 16U, way.ends_with("null"));
    }
  }
}

TEST(Endings, UnoptimisedCodeEndsAtItsFaultToo) {
  const Recorded program("endings.c", "-O0");
  // The pointer is read from its variable first.
  EXPECT_EQ(lastAccesses(program.record("", "load-null", kSignalled + SIGSEGV)), "123r");
  EXPECT_EQ(lastAccesses(program.record("", "increment-constant", kSignalled + SIGSEGV)), "123rrr");
}

#ifdef __x86_64__
/// A division is no access, so the compiler may have moved it down past those that follow it.
TEST(Endings, ADivisionByZeroLeavesTheRestOfItsSegmentUncertain) {
  const Trace trace = Recorded("endings.c", "-O2").record("", "divide", kSignalled + SIGFPE);
  EXPECT_EQ(lastAccesses(trace), "123w?4?5?");
  EXPECT_EQ(trace.streams().front().signal, uint32_t{SIGFPE});
}
#endif

TEST(Endings, AKilledLoopIsCertainUpToItsLastSegment) {
  for (const char *level : {"-O0", "-O2"}) {
    const Recorded program("hot_loop.c", level);
    for (int turn = 1; turn <= 6; ++turn) {
      const Trace trace =
          program.record(turn % 2 ? "" : "--epoch-ticks 5000", std::to_string(300 * turn), kSignalled + SIGKILL);
      uint64_t counted = 0;
      std::ifstream(program.pathOf("counter"), std::ios::binary).read(reinterpret_cast<char *>(&counted), 8);
      counted -= kProbeBase;

      uint64_t certain = 0;
      uint64_t possible = 0;
      uint64_t uncertainAccesses = 0;
      Cursor cursor = trace.read();
      while (const Access *access = cursor.next()) {
        ASSERT_TRUE(access->uncertain || uncertainAccesses == 0);
        uncertainAccesses += access->uncertain;
        if (const uint64_t count = probeOf(*access); count != 0 && access->site->size == sizeof counted) {
          ASSERT_EQ(count, ++possible);
          certain = access->uncertain ? certain : count;
        }
      }
      EXPECT_GT(certain, 0U);
      EXPECT_LE(certain, counted);
      EXPECT_GE(possible, counted);
      EXPECT_LE(possible - certain, 3U);
      EXPECT_EQ(trace.verify(trace.epochs().back()).uncertain, uncertainAccesses);
      EXPECT_EQ(trace.recording().exitStatus, kSignalled + SIGKILL);
    }
  }
}

} // namespace
} // namespace memreel::test
