#include "made_trace.h"
#include "replay/trace_index.h"
#include "scratch.h"

#include <algorithm>
#include <gtest/gtest.h>

namespace memreel::test {
namespace {

using namespace format;

constexpr size_t kSampleEpochs = 4;

/// Each log chunk's contents, by stream, epoch and sequence.
using Logs = std::map<std::array<uint32_t, 3>, std::pair<std::vector<uint32_t>, std::vector<uint8_t>>>;

Logs readLogs(const replay::TraceFile &file) {
  Logs logs;
  replay::LogChunk chunk;
  for (const replay::EpochEntry &entry : file.index().epochs) {
    for (uint32_t i = 0; i < entry.chunks.size(); ++i) {
      file.readLog(entry.chunks[i], chunk);
      logs[{entry.epoch.stream, entry.epoch.index, i}] = {chunk.keys, chunk.payload};
    }
    EXPECT_EQ(entry.epoch.endTick, chunk.span.endTick);
  }
  return logs;
}

size_t countWholeEpochs(const replay::TraceFile &file) {
  return std::ranges::count(file.index().epochs, true, &replay::EpochEntry::whole);
}

std::string errorOpening(const std::string &path) {
  try {
    replay::TraceFile file(path);
  } catch (const Error &error) {
    return error.what();
  }
  return "no error";
}

class Container : public testing::Test {
protected:
  /// `inTheMiddle` may add chunks between the first epoch of each stream and the second.
  void makeSample(const std::function<void(record::ChunkWriter &)> &inTheMiddle = {}) {
    MadeTrace made(path);
    made.addProcess(1);
    made.addStream(1, 1);
    made.addLog(1, false);
    made.addProcess(2, 1);
    made.addStream(2, 2);
    made.addLog(2, true);
    made.addNotes(1, {made.note(1, HeapAction::Allocate, 0x1000, 16)});
    made.define(DefinitionKind::Mark, MarkDefinition{1, 0, 150}, "here");
    made.addLog(1, true);
    if (inTheMiddle)
      inTheMiddle(made.writer().chunks());
    made.addLog(2, false);
    made.endStream(2);
    made.endStream(1);
    made.finish();
  }

  std::vector<ChunkPlace> places() const {
    ChunkFile file(path);
    std::vector<ChunkPlace> found;
    for (auto place = file.findChunk(0); place; place = file.findChunk(place->end()))
      found.push_back(*place);
    return found;
  }

  /// Opens the bytes, and checks that the damage is reported and that whatever is left is right.
  replay::TraceFile openDamaged(const std::string &bytes, const Logs &truth) const {
    writeFile(other, bytes);
    replay::TraceFile file(other);
    EXPECT_FALSE(file.index().gaps.empty());
    EXPECT_TRUE(file.index().recording.damaged);
    EXPECT_TRUE(std::ranges::includes(truth, readLogs(file)));
    for (const replay::EpochEntry &entry : file.index().epochs)
      EXPECT_TRUE(entry.epoch.index == 0 || !entry.whole || file.index().streams.at(entry.epoch.stream).end)
          << "a stream's last ticks are there, but not whether they happened";
    return file;
  }

  Scratch scratch;
  std::string path = scratch.path();
  std::string other = scratch.path("other.reel");
};

TEST_F(Container, GivesBackWhatWasWritten) {
  makeSample();
  replay::TraceFile file(path);
  const replay::TraceIndex &index = file.index();
  EXPECT_TRUE(index.gaps.empty());
  EXPECT_FALSE(index.recording.damaged);
  EXPECT_EQ(index.recording.command, (std::vector<std::string>{"made", "up"}));
  EXPECT_EQ(index.recording.exitStatus, 3);
  ASSERT_EQ(index.processes.size(), 2U);
  EXPECT_EQ(index.processes[1].pid, 1002U);
  EXPECT_EQ(index.processes[1].forkedFrom, 1U);
  EXPECT_EQ(index.processes[1].arguments, index.recording.command);
  EXPECT_EQ(countWholeEpochs(file), kSampleEpochs);
  EXPECT_EQ(readLogs(file).size(), 6U);
  EXPECT_EQ(index.functions.at(2).constants.size(), 1U);
  EXPECT_EQ(index.streams.at(1).end->tick, 300U);
  ASSERT_EQ(index.marks.size(), 1U);
  EXPECT_EQ(index.marks[0].name, "here");
  std::vector<HeapNote> notes;
  file.readHeapNotes(index.streams.at(1).heapChunks.at(0), notes);
  EXPECT_EQ(notes.at(0).address, 0x1000U);
  EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms{0600});
}

TEST_F(Container, StoresEqualRecipesOnce) {
  makeSample();
  EXPECT_EQ(std::ranges::count(places(), ChunkKind::Recipes, [](const ChunkPlace &at) { return at.header.kind; }), 1);
  replay::TraceFile file(path);
  EXPECT_EQ(file.index().modules.at(1), file.index().modules.at(2));
}

TEST_F(Container, CutAtAnyByteKeepsWhatCameBefore) {
  makeSample();
  Logs truth = readLogs(replay::TraceFile(path));
  std::string bytes = readFile(path);
  size_t chunksLeft = 0;
  for (size_t size = sizeof(FileHeader); size < bytes.size() && !HasFailure(); ++size) {
    size_t chunks = readLogs(openDamaged(bytes.substr(0, size), truth)).size();
    EXPECT_GE(chunks, chunksLeft) << size;
    chunksLeft = chunks;
  }
  EXPECT_EQ(chunksLeft, truth.size());
}

TEST_F(Container, AnyFlippedBitCostsAtMostOneEpoch) {
  makeSample();
  Logs truth = readLogs(replay::TraceFile(path));
  std::string bytes = readFile(path);
  for (size_t bit = 8 * sizeof(FileHeader); bit < 8 * bytes.size() && !HasFailure(); ++bit) {
    std::string flipped = bytes;
    flipped[bit / 8] ^= 1 << bit % 8;
    EXPECT_GE(countWholeEpochs(openDamaged(flipped, truth)), kSampleEpochs - 1) << bit;
  }
}

TEST_F(Container, DamageToTheFileHeaderIsAnError) {
  makeSample();
  std::string bytes = readFile(path);
  for (size_t at = 0; at < sizeof(FileHeader); ++at) {
    std::string flipped = bytes;
    flipped[at] ^= 2;
    for (const std::string &damaged : {flipped, bytes.substr(0, at)}) {
      writeFile(other, damaged);
      std::string expected = at < kFileMagic.size() ? "not a memreel trace" : "is damaged";
      EXPECT_NE(errorOpening(other).find(expected), std::string::npos) << at;
    }
  }
}

TEST_F(Container, NoticesWholeChunksThatAreMissingOrRepeated) {
  makeSample();
  Logs truth = readLogs(replay::TraceFile(path));
  std::string bytes = readFile(path);
  for (const ChunkPlace &place : places()) {
    openDamaged(bytes.substr(0, place.offset) + bytes.substr(place.end()), truth);
    openDamaged(bytes.substr(0, place.end()) + bytes.substr(place.offset), truth);
  }
}

TEST_F(Container, LeavesOutWhatFollowsLostDefinitions) {
  makeSample();
  Logs truth = readLogs(replay::TraceFile(path));
  std::string bytes = readFile(path);
  for (const ChunkPlace &place : places())
    if (place.header.kind == ChunkKind::Definitions && place.header.batches == 2)
      bytes[place.end() - 1] ^= 1;
  EXPECT_EQ(readLogs(openDamaged(bytes, truth)).size(), 1U);
}

TEST_F(Container, DoesNotTakeAnotherTraceInItsDataForItsOwn) {
  makeSample();
  std::string inner = readFile(path);
  makeSample([&](record::ChunkWriter &out) {
    out.write({.kind = ChunkKind{99}, .flags = kOptionalChunk}, std::vector<uint8_t>(inner.begin(), inner.end()));
  });
  Logs truth = readLogs(replay::TraceFile(path));
  std::string bytes = readFile(path);
  bytes[bytes.find(inner) - 1] ^= 1;
  replay::TraceFile file = openDamaged(bytes, truth);
  EXPECT_EQ(readLogs(file), truth);
  EXPECT_EQ(file.index().gaps.size(), 1U);
}

TEST_F(Container, SkipsOnlyTheUnknownChunksThatAreOptional) {
  makeSample([](record::ChunkWriter &out) { out.write({.kind = ChunkKind{99}, .flags = kOptionalChunk}, {}); });
  EXPECT_TRUE(replay::TraceFile(path).index().gaps.empty());
  makeSample([](record::ChunkWriter &out) { out.write({.kind = ChunkKind{99}}, {}); });
  EXPECT_NE(errorOpening(path).find("use a newer memreel"), std::string::npos);
}

TEST_F(Container, RefusesANewerVersion) {
  FileHeader header{.version = kFormatVersion + 1};
  header.sum = sumOf(header);
  writeFile(path, {reinterpret_cast<const char *>(&header), sizeof header});
  EXPECT_NE(errorOpening(path).find("use a newer memreel"), std::string::npos);
}

TEST_F(Container, ALargeFileHasItsLogsCheckedWhenTheyAreRead) {
  makeSample();
  uint64_t offset = replay::TraceFile(path).index().epochs.at(0).chunks.at(0);
  std::string bytes = readFile(path);
  bytes[offset + sizeof(ChunkHeader) + 20] ^= 1;
  writeFile(path, bytes);
  std::filesystem::resize_file(path, replay::kCheckedOnOpenBytes + 1);
  replay::TraceFile file(path);
  ASSERT_EQ(countWholeEpochs(file), kSampleEpochs);
  replay::LogChunk chunk;
  EXPECT_THROW(file.readLog(offset, chunk), Error);
  EXPECT_NO_THROW(file.readLog(file.index().epochs.at(1).chunks.at(0), chunk));
}

} // namespace
} // namespace memreel::test
