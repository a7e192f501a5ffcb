#include "../file/scratch.h"
#include "record/command.h"
#include "record/proc_files.h"
#include "record/recorder.h"
#include "replay/trace_file.h"

#include <algorithm>
#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <thread>

namespace memreel::test {
namespace {

using Ticks = std::vector<uint64_t>;

class Recorder : public testing::Test {
protected:
  record::Outcome run(std::vector<std::string> steps) {
    steps.insert(steps.begin(), FAKE_PROGRAM);
    return runCommand(steps);
  }

  record::Outcome runCommand(const std::vector<std::string> &command) {
    options.command = command;
    messages.clear();
    return record::record(options, [&](const std::string &message) { messages += message; });
  }

  replay::TraceIndex index() const { return replay::TraceFile(options.output).index(); }

  /// How far each stream's log goes. Checks each event, and that none is missing but those of the last tick.
  Ticks ticks() const {
    replay::TraceFile file(options.output);
    Ticks ends(file.index().streams.size());
    replay::LogChunk chunk;
    for (const replay::EpochEntry &entry : file.index().epochs) {
      file.readLog(entry.chunks.at(0), chunk);
      uint64_t &end = ends.at(entry.epoch.stream - 1);
      EXPECT_TRUE(entry.epoch.firstTick == end || (end == 0 && options.lastBytes != 0));
      end = entry.epoch.endTick;
      EXPECT_GE(entry.epoch.firstTick + chunk.keys.size() + 1, end);
      format::BodyReader payload(chunk.payload);
      uint64_t tick = entry.epoch.firstTick;
      EXPECT_TRUE(std::ranges::all_of(chunk.keys, [&](uint32_t key) {
        uint64_t at = tick++;
        return key == format::eventKey(at, format::EventCode::Miss8) && payload.fixed<uint64_t>() == at;
      }));
    }
    return ends;
  }

  bool said(const std::string &text) const { return messages.find(text) != std::string::npos; }

  Scratch scratch;
  record::Options options{.command = {}, .output = scratch.path()};
  std::string messages;
};

TEST_F(Recorder, TakesMoreThanTheRingsHold) {
  record::Outcome outcome = run({"open", "module=200000", "ticks=1000000", "finish"});
  EXPECT_EQ(outcome.failure + messages, "");
  EXPECT_EQ(ticks(), Ticks{1000000});
  EXPECT_EQ(*index().modules.at(1), std::vector<uint8_t>(200000, 'r'));
  EXPECT_EQ(index().streams.at(1).end->stop.kind, format::StopKind::Settled);
  EXPECT_TRUE(index().gaps.empty());
}

TEST_F(Recorder, FinishesTheStreamOfAKilledProgram) {
  EXPECT_EQ(run({"open", "ticks=50000", "signal=9"}).exitStatus, 137);
  EXPECT_EQ(ticks(), Ticks{50000});
  EXPECT_EQ(index().streams.at(1).end->stop.kind, format::StopKind::Unknown);
  EXPECT_EQ(index().recording.exitStatus, 137);
  EXPECT_TRUE(index().gaps.empty());
}

TEST_F(Recorder, TakesNoBufferTwiceIfKilledBetweenTwo) {
  run({"open", "ticks=100", "hand-over", "signal=9"});
  EXPECT_EQ(ticks(), Ticks{100});
  EXPECT_EQ(index().epochs.size(), 1U);
}

TEST_F(Recorder, FollowsExec) {
  run({"open", "ticks=5", "exec", FAKE_PROGRAM, "open", "ticks=7"});
  EXPECT_EQ(ticks(), (Ticks{5, 7}));
  EXPECT_EQ(index().processes.at(0).pid, index().processes.at(1).pid);
  EXPECT_TRUE(index().streams.at(1).end);
}

TEST_F(Recorder, ReusesSlots) {
  run({"threads=10000"});
  EXPECT_EQ(ticks(), Ticks(10000, 10));
}

TEST_F(Recorder, WaitsForADaemonThatHasYetToLogAnything) {
  run({"open", "ticks=5", "daemon", "sleep=700", "open", "ticks=7"});
  EXPECT_EQ(ticks(), (Ticks{5, 7}));
  EXPECT_TRUE(said("waiting for")) << messages;
  EXPECT_TRUE(index().gaps.empty());
}

TEST_F(Recorder, CatchesABackgroundJobThatStartsAfterItsShellEnds) {
  runCommand({"sh", "-c", R"("$0" open ticks=7 &)", FAKE_PROGRAM});
  EXPECT_EQ(ticks(), Ticks{7});
}

TEST_F(Recorder, DoesNotWaitForADaemonThatIsNoLongerTraced) {
  std::string flag = scratch.path("flag");
  run({"daemon", "open", "ticks=7", "exec", "sh", "-c",
       R"(for i in $(seq 100); do [ -d "$0" ] || exit; sleep 0.2; done; touch "$1")", scratch.folder(), flag});
  EXPECT_FALSE(std::filesystem::exists(flag));
  EXPECT_EQ(ticks(), Ticks{7});
  EXPECT_TRUE(index().gaps.empty());
}

TEST_F(Recorder, LeavesARunningDaemonOnAnInterrupt) {
  options.lastBytes = 1U << 20;
  run({"daemon", "open", "ticks=1", "sleep=300", "interrupt=" + std::to_string(getpid()), "ticks=99999999999"});
  EXPECT_EQ(ticks().size(), 1U);
  EXPECT_FALSE(index().recording.damaged);
  EXPECT_TRUE(index().streams.at(1).end);
  EXPECT_EQ(index().gaps.at(0), "The recording was ended with 1 process still running.");
}

TEST_F(Recorder, StopsAtTheSizeLimit) {
  options.maxBytes = 200U << 10;
  EXPECT_EQ(run({"open", "ticks=99999999999"}).failure, "");
  EXPECT_TRUE(said("--max-size"));
  EXPECT_GT(ticks().at(0), 0U);
  EXPECT_LE(index().recording.fileBytes, options.maxBytes);
  EXPECT_EQ(index().gaps.size(), 1U);
  EXPECT_FALSE(index().recording.damaged);
}

TEST_F(Recorder, LetsTheProgramFinishWhenItCannotWrite) {
  options.output = "/dev/full";
  record::Outcome outcome = run({"open", "ticks=99999999999"});
  EXPECT_EQ(outcome.exitStatus, 0);
  EXPECT_NE(outcome.failure.find("No space left"), std::string::npos);
}

TEST_F(Recorder, OutlivesStrayWritesToASlot) {
  for (int seed = 1; seed <= 40; ++seed) {
    run({"open", "ticks=7", "finish", "open", "ticks=30000", "scribble=" + std::to_string(seed)});
    EXPECT_TRUE(said("stray write")) << seed;
    replay::TraceIndex trace = index();
    EXPECT_FALSE(trace.gaps.empty());
    EXPECT_EQ(trace.streams.at(1).end->tick, 7U);
  }
}

TEST_F(Recorder, KeepsAnEarlierTraceUnlessItHasANewOne) {
  writeFile(options.output, "earlier");
  EXPECT_NE(runCommand({"true"}).failure.find("memreel-cc"), std::string::npos);
  EXPECT_THROW(runCommand({scratch.path("absent")}), record::StartError);
  EXPECT_EQ(readFile(options.output), "earlier");
  run({"open", "ticks=1"});
  EXPECT_EQ(ticks(), Ticks{1});
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.folder()), {}), 1);
}

TEST_F(Recorder, WritesThroughALink) {
  std::filesystem::create_symlink("elsewhere", options.output);
  run({"open", "ticks=1"});
  EXPECT_TRUE(std::filesystem::is_symlink(options.output));
  EXPECT_EQ(ticks(), Ticks{1});
}

TEST(ProcFiles, GiveTheCoreOfARunningThreadWhateverItsName) {
  std::thread([] {
    prctl(PR_SET_NAME, "a) S 1 2 3");
    const int core = sched_getcpu();
    cpu_set_t only{};
    CPU_SET(core, &only);
    ASSERT_EQ(sched_setaffinity(0, sizeof only, &only), 0);
    EXPECT_EQ(record::coreOfRunningThread(getpid(), gettid()), core);
    EXPECT_EQ(std::ranges::count(record::listThreads(getpid()), gettid()), 1);
  }).join();
  EXPECT_EQ(record::coreOfRunningThread(getpid(), 0), std::nullopt);
}

} // namespace
} // namespace memreel::test
