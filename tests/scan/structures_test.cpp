// The parts under a scan that need no trace: the map of live blocks, and the scheduler.
#include "../file/scratch.h"

#include "scan/block_map.h"
#include "support/ordered_queue.h"

#include <filesystem>
#include <fstream>
#include <gtest/gtest.h>
#include <numeric>
#include <random>

namespace memreel::test {
namespace {

/// A BlockMap beside a plain map that does the same.
struct Modelled {
  scan::BlockMap map;
  std::map<uint64_t, scan::Block> model;

  const scan::Block *holderOf(uint64_t address) const {
    const auto next = model.upper_bound(address);
    return next != model.begin() && std::prev(next)->second.contains(address) ? &std::prev(next)->second : nullptr;
  }

  void expectSameAt(uint64_t address) const {
    scan::Block small;
    const scan::Block *found = map.findSmall(address, small) ? &small : map.findLarge(address);
    const scan::Block *expected = holderOf(address);
    ASSERT_EQ(found != nullptr, expected != nullptr) << address;
    const auto all = [](const scan::Block &block) {
      return std::tuple(block.address, block.size, block.serial, block.site, block.slot, block.born.stamp,
                        block.born.stream, block.born.tick);
    };
    EXPECT_TRUE(!found || all(*found) == all(*expected));
    EXPECT_TRUE(!found || map.mayOverlap(address, 1));
  }
};

TEST(BlockMap, EachCopyEqualsAPlainMap) {
  std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed): the same cases on every run
  // Around the boundary of two regions of the map's table.
  const auto anyAddress = [&] { return (uint64_t{1} << 30) - 100'000 + random() % 200'000; };
  std::vector<Modelled> copies(1);
  size_t mostLive = 0;
  for (uint32_t step = 1; step <= 30'000; ++step) {
    if (step % 5000 == 0)
      copies.push_back(Modelled(copies[random() % copies.size()]));
    Modelled &copy = copies[random() % copies.size()];
    const uint64_t address = anyAddress() & ~uint64_t{random() % 16 == 0 ? 0U : 7U};
    const uint64_t size = 1 + random() % (random() % 50 == 0 ? 9000 : 100);
    const auto next = copy.model.lower_bound(address);
    std::vector<scan::Block> ended;
    if (step % 500 == 0) {
      copy.map.clear(address & ~uint64_t{7}, 4096, ended);
      EXPECT_EQ(ended.size(), std::erase_if(copy.model, [&](const auto &entry) {
                  return entry.first - (address & ~uint64_t{7}) < 4096;
                }));
    } else if (random() % 4 == 0 && next != copy.model.end()) {
      EXPECT_TRUE(copy.map.erase(next->first));
      EXPECT_FALSE(copy.map.erase(next->first));
      copy.model.erase(next);
    } else if (!copy.holderOf(address) && (next == copy.model.end() || address + size <= next->first)) {
      const scan::Block block{address, size,     {random() >> (random() % 40), static_cast<uint32_t>(random()), step},
                              step,    step % 7, step};
      copy.map.insert(block, ended);
      copy.model.emplace(address, block);
      EXPECT_TRUE(ended.empty());
    }
    copies[random() % copies.size()].expectSameAt(anyAddress());
    mostLive = std::max(mostLive, copy.model.size());
  }
  EXPECT_GT(mostLive, 500U);
}

TEST(BlockMap, ABlockWhoseReleaseWentUnnotedGivesWay) {
  scan::BlockMap map;
  std::vector<scan::Block> displaced;
  map.insert({0x1000, 64, {}, 1}, displaced);
  map.insert({0x1020, 64, {}, 2}, displaced);
  ASSERT_EQ(displaced.size(), 1U);
  EXPECT_EQ(displaced[0].serial, 1U);
  scan::Block block;
  EXPECT_FALSE(map.findSmall(0x1000, block));
  EXPECT_TRUE(map.erase(0x1020));
  EXPECT_TRUE(map.wasFreed(0x1040));
  EXPECT_FALSE(map.wasFreed(0x1000));
}

TEST(Scheduler, MergesAndChunksComeInOrder) {
  std::vector<size_t> expected(900);
  std::iota(expected.begin(), expected.end(), 0);
  for (const unsigned jobs : {1, 2, 7}) {
    std::vector<size_t> merged;
    support::parallelMerge(expected.size(), jobs, [&](size_t index, unsigned worker) -> support::Merge {
      EXPECT_LT(worker, jobs);
      return [&merged, index] { merged.push_back(index); };
    });
    EXPECT_EQ(merged, expected);

    std::vector<size_t> consumed;
    support::OrderedQueue<size_t> queue(4, [&](const size_t &chunk) { consumed.push_back(chunk); });
    queue.run(30, jobs, [&](size_t part, unsigned) {
      for (size_t i = 0; i < 30; ++i) {
        size_t chunk = 30 * part + i;
        queue.add(part, chunk);
      }
    });
    EXPECT_EQ(consumed, expected);
  }
}

TEST(Scheduler, TheFailureOfTheLowestIndexIsThrown) {
  for (const unsigned jobs : {1, 2, 7}) {
    std::string thrown;
    try {
      support::parallelFor(100, jobs, [](size_t index) {
        if (index >= 40)
          throw std::runtime_error(std::to_string(index));
      });
    } catch (const std::runtime_error &error) {
      thrown = error.what();
    }
    EXPECT_EQ(thrown, "40");
  }
}

TEST(Scheduler, TheLowestQuotaAboveAControlGroupCounts) {
  const Scratch scratch;
  const auto write = [&](const std::string &name, const std::string &text) {
    std::filesystem::create_directories(std::filesystem::path(scratch.path(name)).parent_path());
    std::ofstream(scratch.path(name)) << text << "\n";
  };
  write("pod/job/cpu.max", "max 100000");
  EXPECT_EQ(support::cpuQuota("0::/pod/job\n", scratch.folder()), 0U);
  write("pod/cpu.max", "250000 100000");
  EXPECT_EQ(support::cpuQuota("0::/pod/job\n", scratch.folder()), 3U);
  write("cpu,cpuacct/cpu.cfs_quota_us", "50000");
  write("cpu,cpuacct/cpu.cfs_period_us", "100000");
  EXPECT_EQ(support::cpuQuota("5:cpuset:/\n4:cpu,cpuacct:/hidden\n", scratch.folder()), 1U);
}

} // namespace
} // namespace memreel::test
