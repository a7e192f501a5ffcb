// Every way to read a trace, by sieves, ranges, parts or batches and on any number of threads, must give what one plain
// reading gives: the same accesses, with the same names and call stacks.
#include "../replay/recording.h"

#include "format/log_codec.h"
#include "memreel/batches.h"
#include "names/scene.h"
#include "scan/heap_timeline.h"
#include "scan/scan.h"

#include <algorithm>
#include <fstream>
#include <random>

namespace memreel::test {
namespace {

using scan::Instant;
using scan::ScanOptions;

scan::FilterOptions filtersWith(const std::function<void(scan::FilterOptions &)> &set) {
  scan::FilterOptions filters;
  set(filters);
  return filters;
}

struct Row {
  Instant instant;
  uint32_t process;
  uint32_t thread;
  uint64_t address;
  std::vector<uint8_t> value;
  const Site *site;
  bool uncertain;
  bool isFreed;
  std::string name;
  std::string field;
  std::vector<const SourceLocation *> stack;

  bool operator==(const Row &other) const {
    const auto all = [](const Row &row) {
      return std::tie(row.instant.stamp, row.instant.stream, row.instant.tick, row.address, row.value, row.site,
                      row.uncertain, row.isFreed, row.name, row.field, row.stack);
    };
    return all(*this) == all(other);
  }
  friend void PrintTo(const Row &row, std::ostream *out) { // NOLINT(readability-identifier-naming): GoogleTest's name
    *out << row.instant.position().toString() << " at stamp " << row.instant.stamp << " '" << row.name << "' under "
         << row.stack.size() << (row.uncertain ? " uncertain" : "");
  }
};
using Rows = std::vector<Row>;

Rows rowsOf(scan::Reader &reader, names::Scene &scene) {
  scene.follow(reader);
  Rows rows;
  while (const Access *access = reader.next()) {
    const names::Target target = scene.resolve(*access);
    rows.push_back({reader.instant(),
                    access->process,
                    access->thread,
                    access->address,
                    {access->value.begin(), access->value.end()},
                    access->site,
                    access->uncertain,
                    !target.object && scene.isFreed(*access),
                    scene.place(*access).name,
                    target.member ? target.member->name : "",
                    reader.callStack().frames});
  }
  return rows;
}

Rows rowsOf(const names::Names &names, const ScanOptions &options) {
  const scan::Scan scan(names.trace(), options);
  scan::Reader reader = scan.read();
  names::Scene scene(names);
  return rowsOf(reader, scene);
}

Rows those(const Rows &rows, const std::function<bool(const Row &)> &passes) {
  Rows kept;
  std::ranges::copy_if(rows, std::back_inserter(kept), passes);
  return kept;
}

void expectEqual(const Rows &found, const Rows &expected) {
  for (size_t i = 0; i < std::min(found.size(), expected.size()); ++i)
    ASSERT_EQ(found[i], expected[i]);
  ASSERT_EQ(found.size(), expected.size());
}

/// One recording serves all the tests.
struct Sample {
  Recorded program{"mixed.c", "-O2 -g -pthread"};
  Trace trace = program.record("--epoch-ticks 700");
  names::Names names{trace};
  Rows all = rowsOf(names, {.jobs = 1});
};

class Scanning : public testing::Test {
protected:
  static const Sample &sample() {
    static const Sample kSample;
    return kSample;
  }
  const Row &anyRow() { return all_[random_() % all_.size()]; }

  const Trace &trace_ = sample().trace;
  const names::Names &names_ = sample().names;
  const Rows &all_ = sample().all;
  std::mt19937 random_{1}; // NOLINT(bugprone-random-generator-seed): the same cases on every run
};

TEST_F(Scanning, TheSampleHasEveryKindOfName) {
  const auto count = [&](std::string_view prefix, bool inFirstThread) {
    return those(all_,
                 [&](const Row &row) { return row.name.starts_with(prefix) && (row.thread == 1) == inFirstThread; })
        .size();
  };
  for (const char *prefix : {"main::jobs[", "descend::cells[", "heap@mixed.c:", "kept[", "own", "signals"})
    EXPECT_GT(count(prefix, false), 0U) << prefix;
  EXPECT_GT(trace_.epochs().size(), 15U);
}

TEST_F(Scanning, OnlyTheReadAfterFreeIsMarkedAsFreed) {
  const Rows freed = those(all_, [](const Row &row) { return row.isFreed; });
  ASSERT_EQ(freed.size(), 1U);
  EXPECT_EQ(freed[0].site->location->function, "readAfterFree");
}

TEST_F(Scanning, AThreadAloneKeepsItsNames) {
  for (const Stream &stream : trace_.streams())
    expectEqual(rowsOf(names_, {.filters = filtersWith([&](auto &filters) { filters.threads = {stream.thread}; })}),
                those(all_, [&](const Row &row) { return row.thread == stream.thread; }));
}

TEST_F(Scanning, FiltersOnCodeAndAddressesLoseNothing) {
  for (unsigned turn = 0; turn < 24; ++turn) {
    const uint64_t first = anyRow().address + random_() % 8;
    const uint64_t last = first + random_() % 24;
    expectEqual(
        rowsOf(names_, {.filters = filtersWith([&](auto &filters) { filters.addresses = {{first, last}}; }),
                        .jobs = 1 + turn % 3}),
        those(all_, [&](const Row &row) { return row.address <= last && first < row.address + row.value.size(); }));
  }
  for (const std::string function : {"fill", "replace", "onSignal"})
    expectEqual(rowsOf(names_, {.filters = filtersWith([&](auto &filters) {
                                  filters.functions = {function};
                                  filters.writes = true;
                                }),
                                .jobs = 3}),
                those(all_, [&](const Row &row) {
                  return row.site->location->function == function && row.site->kind == SiteKind::Write;
                }));
}

TEST_F(Scanning, TestsOfValuesLoseNothing) {
  for (const uint8_t laneBytes : {1, 2, 4, 8}) {
    for (unsigned turn = 0; turn < 4; ++turn) {
      scan::ValueTest test{laneBytes, 2, {7}};
      const Rows wideEnough = those(all_, [&](const Row &row) { return row.value.size() >= laneBytes; });
      const std::vector<uint8_t> &value = wideEnough[random_() % wideEnough.size()].value;
      std::memcpy(&test.wanted[1], &value[value.size() - laneBytes], laneBytes);
      const Rows expected = those(all_, [&](const Row &row) {
        bool hasLane = row.value.size() > laneBytes && row.address % laneBytes != 0;
        for (size_t at = 0; at + laneBytes <= row.value.size(); at += laneBytes)
          for (size_t i = 0; i < test.count; ++i)
            hasLane |= std::memcmp(&row.value[at], &test.wanted[i], laneBytes) == 0;
        return hasLane;
      });
      expectEqual(rowsOf(names_, {.values = [&](const Site &) { return test; }, .jobs = 2}), expected);
    }
  }
}

TEST_F(Scanning, ARangeHasBothOfItsEnds) {
  for (unsigned turn = 0; turn < 16; ++turn) {
    const Row *from = &anyRow();
    const Row *to = &anyRow();
    const bool onlyWrites = turn % 2 != 0;
    const Rows expected = those(all_, [&](const Row &row) {
      return from <= &row && &row <= to && (!onlyWrites || row.site->kind == SiteKind::Write);
    });
    expectEqual(rowsOf(names_, {.filters = filtersWith([&](auto &filters) {
                                  filters.writes = onlyWrites;
                                  filters.from = from->instant.position().toString();
                                  filters.to = to->instant.position().toString();
                                })}),
                expected);
  }
}

TEST_F(Scanning, PartsMakeUpTheWhole) {
  for (const scan::Split split : {scan::Split::ByTime, scan::Split::ByEpoch}) {
    const scan::Scan scan(trace_, {.jobs = 3});
    std::array<names::Scene, 3> scenes{names::Scene(names_), names::Scene(names_), names::Scene(names_)};
    Rows found;
    scan.forEachPart(split, [&](size_t, unsigned worker, scan::Reader &reader) -> support::Merge {
      return [&found, rows = rowsOf(reader, scenes[worker])] { found.insert(found.end(), rows.begin(), rows.end()); };
    });
    if (split == scan::Split::ByEpoch)
      std::ranges::sort(found, std::less(), &Row::instant);
    expectEqual(found, all_);
  }
}

TEST_F(Scanning, CountersAgreeWithRecords) {
  std::map<const Site *, uint64_t> expected;
  for (const Row &row : all_)
    ++expected[row.site];
  std::map<const Site *, uint64_t> found;
  uint64_t counted = 0;
  const scan::Scan scan(trace_, {.onlyCounted = [](const Site &) { return true; }});
  for (const scan::Part &part : scan.parts(scan::Split::ByEpoch)) {
    scan::Reader reader = scan.read(part);
    while (const Access *access = reader.next())
      ++found[access->site];
    for (const auto &[site, count] : reader.siteCounts()) {
      found[site] += count;
      counted += count;
    }
  }
  EXPECT_EQ(found, expected);
  EXPECT_GT(counted, all_.size() / 2);
}

TEST_F(Scanning, TheSearchOfTheHeapAgreesWithItsCursor) {
  const scan::HeapTimeline &heap = names_.heap();
  const Rows inBlocks = those(all_, [](const Row &row) { return row.name.starts_with("heap@"); });
  for (unsigned turn = 0; turn < 200; ++turn) {
    const Row &row = inBlocks[random_() % inBlocks.size()];
    scan::Block block;
    ASSERT_TRUE(heap.at(row.instant).spaceOf(row.process).find(row.address, block));
    const std::optional<scan::BlockLife> life = heap.lifeOf(row.process, row.address, row.instant);
    if (!life)
      FAIL() << "no block at " << row.name;
    EXPECT_EQ(std::tuple(life->block.address, life->block.size, life->block.serial, life->block.born.position()),
              std::tuple(block.address, block.size, block.serial, block.born.position()));
    EXPECT_FALSE(life->release && scan::hasHappened(life->release->instant, row.instant));
    EXPECT_EQ(
        names_.locate(row.name, row.instant.position(), {}, trace_.contents().stream(row.instant.stream).pid).address,
        row.address);
    EXPECT_EQ(heap.otherHalfOf(life->allocation).has_value(), life->allocation.isResize());
  }
  const std::vector<uint8_t> encoded = heap.summary().encode();
  const names::Names others(trace_);
  EXPECT_FALSE(others.heap().adoptSummary(std::span(encoded).first(encoded.size() / 2)));
  EXPECT_TRUE(others.heap().adoptSummary(encoded));
  EXPECT_EQ(others.heap().summary().encode(), encoded);
}

TEST_F(Scanning, ThePublicScannerGivesTheSame) {
  using Brief = std::tuple<uint32_t, uint64_t, uint64_t, std::vector<uint8_t>, const Site *, bool, std::string>;
  using Briefs = std::vector<Brief>;
  const auto add = [](Briefs &briefs, const AccessBatch &batch) {
    for (size_t i = 0; i < batch.size(); ++i)
      briefs.emplace_back(batch.stream->id, batch.ticks[i], batch.addresses[i],
                          std::vector(batch.values[i].begin(), batch.values[i].end()), batch.sites[i],
                          batch.objects[i] != nullptr, batch.fields[i] ? *batch.fields[i] : "");
  };
  for (const bool onlyReads : {false, true}) {
    Briefs expected;
    for (const Row &row : all_)
      if (!onlyReads || row.site->kind == SiteKind::Read)
        expected.emplace_back(row.instant.stream, row.instant.tick, row.address, row.value, row.site, !row.name.empty(),
                              row.field);
    const Scanner scanner(trace_, {.reads = onlyReads, .names = true, .jobs = 3});
    Briefs inOrder;
    scanner.forEachBatch([&](const AccessBatch &batch) { add(inOrder, batch); });
    EXPECT_TRUE(inOrder == expected);
    EXPECT_TRUE(scanner.reduce<Briefs>(add, [](Briefs &total, Briefs &part) {
      total.insert(total.end(), part.begin(), part.end());
    }) == expected);
  }
  EXPECT_THROW(Scanner(trace_, {.from = "no such mark"}), Error);
}

/// Copies a trace with sound checksums, but with its last checkpoint in a loop made into an event that cannot come
/// there. Returns the ticks of the checkpoint before that one, and of that one.
std::pair<uint64_t, uint64_t> spoilLastCheckpoint(const std::string &from, const std::string &to) {
  const format::ChunkFile file(from);
  std::ofstream out(to, std::ios::binary);
  const auto write = [&](const void *bytes, size_t count) {
    out.write(static_cast<const char *>(bytes), static_cast<std::streamsize>(count));
  };
  write(&file.header(), sizeof file.header());
  std::pair<uint64_t, uint64_t> ticks;
  std::vector<uint8_t> body;
  for (auto place = file.findChunk(sizeof file.header()); place; place = file.findChunk(place->end())) {
    format::ChunkHeader header = file.readChunk(place->offset, body);
    if (header.kind == format::ChunkKind::Log) {
      std::vector<uint32_t> keys;
      std::vector<uint8_t> payload;
      format::decodeLog(body, header.span.firstTick, keys, payload);
      std::ranges::reverse(keys);
      const auto isCheck = [](uint32_t key) { return format::codeOf(key) == format::EventCode::Check; };
      if (std::ranges::count_if(keys, isCheck) >= 2) {
        const auto last = std::ranges::find_if(keys, isCheck);
        ticks = {*std::find_if(last + 1, keys.end(), isCheck) >> format::kKeyCodeBits, *last >> format::kKeyCodeBits};
        *last ^= static_cast<uint32_t>(format::EventCode::Check) ^ static_cast<uint32_t>(format::EventCode::Resume);
      }
      body.clear();
      format::encodeLog(body, header.span.firstTick, keys, payload, {});
    } else if (header.kind == format::ChunkKind::End) {
      const uint64_t offset = out.tellp();
      std::memcpy(body.data() + offsetof(format::EndBody, offset), &offset, sizeof offset);
    }
    header.bodyBytes = body.size();
    header.bodySum = format::sumOf(body);
    header.headerSum = format::sumOf(header, file.header().salt);
    write(&header, sizeof header);
    write(body.data(), body.size());
  }
  return ticks;
}

TEST_F(Scanning, AnEpochThatFailsKeepsAllBeforeAndDoubtsItFromTheLastCheckpoint) {
  const Recorded program("mixed.c", "-O2 -g -pthread");
  const Trace intact = program.record("", "loop");
  const auto [checked, failed] = spoilLastCheckpoint(program.pathOf("trace.reel"), program.pathOf("spoilt.reel"));
  ASSERT_GT(failed, checked + 1000);
  using Seen = std::vector<std::tuple<uint64_t, uint64_t, bool>>;
  Seen expected;
  Cursor whole = intact.read();
  for (const Access *access = whole.next(); access && access->position.tick < failed; access = whole.next())
    if (access->isWrite())
      expected.emplace_back(access->position.tick, valueOf(*access), access->position.tick >= checked);

  // Each reading gets a trace of its own, which has not yet learnt of the failure.
  for (const bool sifts : {false, true}) {
    const Trace spoilt(program.pathOf("spoilt.reel"));
    const scan::Scan scan(spoilt, {.filters = filtersWith([&](auto &filters) { filters.writes = sifts; })});
    Seen found;
    scan::Reader reader = scan.read();
    while (const Access *access = reader.next())
      if (access->isWrite())
        found.emplace_back(access->position.tick, valueOf(*access), access->uncertain);
    EXPECT_TRUE(found == expected);
    ASSERT_EQ(scan.failures().size(), 1U);
    EXPECT_NE(scan.failures()[0].find("uncertain from 1:" + std::to_string(checked)), std::string::npos);
  }

  const Trace spoilt(program.pathOf("spoilt.reel"));
  EXPECT_EQ(scan::verify(spoilt, 0).summary.writes, expected.size());
  Cursor cursor = spoilt.read();
  for (size_t writes = 0; writes < expected.size();)
    writes += cursor.next()->isWrite();
  EXPECT_THROW(cursor.next(), Error);
  EXPECT_EQ(cursor.next(), nullptr);
  EXPECT_THROW(Scanner(spoilt).forEachBatch([](const AccessBatch &) {}), Error);
}

} // namespace
} // namespace memreel::test
