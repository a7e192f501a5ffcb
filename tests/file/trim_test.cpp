#include "made_trace.h"
#include "replay/trace_file.h"
#include "scratch.h"

#include <algorithm>
#include <gtest/gtest.h>

namespace memreel::test {
namespace {

using namespace format;
using Blocks = std::map<uint64_t, uint64_t>; // sizes by address

constexpr uint64_t kBudget = 16U << 10;

std::vector<HeapNote> notesOf(const replay::TraceFile &file) {
  std::vector<HeapNote> all;
  std::vector<HeapNote> notes;
  for (const auto &[id, stream] : file.index().streams)
    for (uint64_t offset : stream.heapChunks) {
      file.readHeapNotes(offset, notes);
      all.insert(all.end(), notes.begin(), notes.end());
    }
  std::ranges::sort(all, {}, [](const HeapNote &note) { return std::pair(note.stamp, note.address); });
  return all;
}

Blocks blocksLeft(const replay::TraceFile &file) {
  Blocks blocks;
  for (const HeapNote &note : notesOf(file))
    if (note.action() == HeapAction::Release)
      EXPECT_EQ(blocks.erase(note.address), 1U);
    else
      EXPECT_TRUE(blocks.emplace(note.address, note.size).second);
  return blocks;
}

class Last : public testing::Test {
protected:
  Last() {
    made.addProcess(1);
    made.addStream(1, 1);
  }

  /// Enough to push out all that came before.
  void runOn(uint32_t stream = 1) {
    for (int i = 0; i < 40; ++i)
      made.addLog(stream, true, 1000);
  }

  replay::TraceFile finish(uint32_t stream = 1) {
    made.endStream(stream);
    made.finish();
    replay::TraceFile file(scratch.path());
    const std::vector<std::string> dropped{"Only the end of the run was kept, by --last."};
    EXPECT_EQ(file.index().gaps, file.index().recording.onlyEnd ? dropped : std::vector<std::string>());
    return file;
  }

  Scratch scratch;
  MadeTrace made{scratch.path(), kBudget};
};

TEST_F(Last, LeavesAShortRunWhole) {
  made.addLog(1, true);
  replay::TraceFile file = finish();
  EXPECT_FALSE(file.index().recording.onlyEnd);
  EXPECT_EQ(file.index().epochs.size(), 2U);
}

TEST_F(Last, KeepsTheNewestEpochsAndTheirMarks) {
  made.define(DefinitionKind::Mark, MarkDefinition{1, 0, 0}, "early");
  runOn();
  made.define(DefinitionKind::Mark, MarkDefinition{1, 0, made.tick(1)}, "late");
  replay::TraceFile file = finish();
  const replay::TraceIndex &index = file.index();
  EXPECT_TRUE(index.recording.onlyEnd);
  EXPECT_LE(index.recording.fileBytes, kBudget);
  EXPECT_GE(index.recording.fileBytes, kBudget - 1500);
  EXPECT_EQ(index.epochs.back().epoch.index, 40U);
  EXPECT_EQ(index.epochs.front().epoch.index + index.epochs.size(), 41U);
  EXPECT_EQ(index.modules.size(), 1U);
  EXPECT_EQ(index.functions.size(), 1U);
  ASSERT_EQ(index.marks.size(), 1U);
  EXPECT_EQ(index.marks[0].name, "late");
}

TEST_F(Last, KeepsTheStartOfAnEpochThatIsStillOpen) {
  made.addStream(2, 1);
  made.addLog(2, false);
  runOn();
  made.writer().trim({1});
  made.endStream(1);
  replay::TraceFile file = finish(2);
  EXPECT_EQ(file.index().epochs.front().epoch.stream, 2U);
  EXPECT_EQ(file.index().epochs.front().chunks.size(), 2U);
}

TEST_F(Last, StaysBoundedAsProcessesComeAndGo) {
  uint64_t largest = 0;
  for (uint32_t id = 2; id < 5000; ++id) {
    made.addProcess(id, 1);
    made.addStream(id, id);
    made.addNotes(id, {made.note(id, HeapAction::Allocate, 0x1000, 8)});
    made.endStream(id);
    largest = std::max(largest, made.writer().chunks().size());
    if (made.writer().wantsTrim())
      made.writer().trim({1});
  }
  EXPECT_LT(largest, 320U << 10);
  replay::TraceFile file = finish();
  EXPECT_LT(file.index().processes.size(), 100U);
  EXPECT_EQ(file.index().processes.back().id, 4999U);
}

TEST_F(Last, KeepsLiveBlocksWhenThreadsFreeEachOthers) {
  constexpr uint32_t kStreams = 4;
  std::mt19937 random(7);
  std::map<uint32_t, std::vector<HeapNote>> buffered;
  auto handOver = [&](uint32_t stream) { made.addNotes(stream, std::exchange(buffered[stream], {})); };
  for (uint32_t stream = 2; stream <= kStreams; ++stream)
    made.addStream(stream, 1);

  Blocks truth;
  for (int step = 1; step <= 60000; ++step) {
    uint32_t stream = 1 + random() % kStreams;
    uint64_t address = 16 * (1 + random() % 200);
    if (truth.erase(address) != 0)
      buffered[stream].push_back(made.note(stream, HeapAction::Release, address));
    else
      buffered[stream].push_back(made.note(stream, HeapAction::Allocate, address, truth[address] = step));
    if (random() % (stream * stream * 10) == 0) {
      handOver(stream);
      made.addLog(stream, random() % 2 != 0, 300);
    }
    if (step % 2000 == 0) {
      for (stream = 1; stream <= kStreams; ++stream)
        handOver(stream);
      made.writer().trim({1});
      ASSERT_EQ(blocksLeft(replay::TraceFile(scratch.path())), truth) << step;
    }
  }
  for (uint32_t stream = 2; stream <= kStreams; ++stream)
    made.endStream(stream);
  runOn();
  replay::TraceFile file = finish();
  EXPECT_EQ(blocksLeft(file), truth);
  EXPECT_EQ(notesOf(file).size(), truth.size());
}

TEST_F(Last, KeepsTheBlocksThatAChildInherited) {
  made.addNotes(1, {made.note(1, HeapAction::Allocate, 0x10, 1), made.note(1, HeapAction::Release, 0x10),
                    made.note(1, HeapAction::Allocate, 0x20, 2)});
  made.addProcess(2, 1, made.nextStamp());
  made.addStream(2, 2);
  made.addNotes(1, {made.note(1, HeapAction::Release, 0x20)});
  made.endStream(1);
  runOn(2);
  replay::TraceFile file = finish(2);
  std::vector<HeapNote> notes = notesOf(file);
  ASSERT_EQ(notes.size(), 2U);
  EXPECT_EQ(notes[0].address, 0x20U);
  EXPECT_EQ(notes[1].action(), HeapAction::Release);
  EXPECT_EQ(file.index().functions.size(), 2U);
}

TEST_F(Last, KeepsWhatIsLeftOfAMapping) {
  made.addNotes(1, {made.note(1, HeapAction::Map, 0x10000, 0x8000), made.note(1, HeapAction::Unmap, 0x12000, 0x1000),
                    made.note(1, HeapAction::Map, 0x20000, 100), made.note(1, HeapAction::Unmap, 0x20000, 0x1000)});
  runOn();
  EXPECT_EQ(blocksLeft(finish()), (Blocks{{0x10000, 0x2000}, {0x13000, 0x5000}}));
}

} // namespace
} // namespace memreel::test
