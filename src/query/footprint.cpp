#include "query/footprint.h"

#include "replay/contents.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <tsl/robin_map.h>

namespace memreel::query {
namespace {

constexpr uint64_t kLineBytes = 64;
constexpr uint64_t kLinesPerPage = 64;
constexpr uint64_t kPageBytes = kLineBytes * kLinesPerPage;
constexpr size_t kMaxLines = 1U << 20;
constexpr size_t kMaxPages = 1U << 17;
/// More than one batch of records can add.
constexpr size_t kSpareLines = 1U << 14;
constexpr size_t kBlockBytes = 48U << 10;
constexpr uint64_t kTicksPerReport = 1U << 20;

/// As it stands in a block, before the values of its steady bytes. Masks have a bit for each byte.
struct LineHead {
  uint64_t distance; // in lines, from the one before it or else from zero
  uint64_t written;
  uint64_t steady;
  uint64_t unsteady;
};

struct Line {
  uint64_t written = 0;
  uint64_t read = 0;
  uint64_t unsteady = 0;
  std::array<uint8_t, kLineBytes + 7> values{}; // the rest is room to take a whole word at any byte
};

struct PageHash {
  size_t operator()(uint64_t page) const { return page * 0x9e3779b97f4a7c15 >> 32; }
};

/// What an epoch has done to memory so far.
class Shadow {
public:
  Shadow() {
    lines_.reserve(kMaxLines + kSpareLines);
    pages_.reserve(kMaxPages + kSpareLines);
    clear();
  }

  void add(const replay::Record &record) {
    const uint64_t size = record.site->size;
    const uint64_t offset = record.address % kLineBytes;
    if (size - 1 >= sizeof record.value || offset + size > kLineBytes) [[unlikely]]
      return addWide(record);
    Line &line = lineAt(record.address);
    const uint64_t bits = ((uint64_t{1} << size) - 1) << offset;
    if (record.site->kind == SiteKind::Write) {
      line.written |= bits;
    } else if (bits & ~line.written) {
      uint64_t held = 0;
      std::memcpy(&held, &line.values[offset], sizeof held);
      const uint64_t difference = (held ^ record.value) & ~uint64_t{0} >> (64 - 8 * size);
      if (difference != 0) {
        line.unsteady |= line.read & bits;
        held ^= difference;
        std::memcpy(&line.values[offset], &held, sizeof held);
      }
      line.read |= bits;
    }
  }

  bool isFull() const { return lines_.size() > kMaxLines || pages_.size() > kMaxPages; }

  void flush(const std::function<void(const FootprintBlock &)> &take) {
    std::vector<std::pair<uint64_t, uint32_t>> sorted(pageIndices_.begin(), pageIndices_.end());
    std::ranges::sort(sorted);
    FootprintBlock block;
    for (const auto &[page, index] : sorted) {
      if (block.bytes.size() >= kBlockBytes) {
        take(block);
        block.bytes.clear();
      }
      for (uint64_t i = 0; i < kLinesPerPage; ++i)
        if (const uint32_t line = pages_[index][i])
          append(block, page * kPageBytes + i * kLineBytes, lines_[line]);
    }
    if (!block.bytes.empty())
      take(block);
    clear();
  }

private:
  using Page = std::array<uint32_t, kLinesPerPage>; // indices of lines, or zero
  struct RecentPage {
    uint64_t number = UINT64_MAX;
    uint32_t index = 0;
  };

  void clear() {
    lines_.assign(1, {});
    pages_.clear();
    pageIndices_.clear();
    recent_.fill({});
  }

  Line &lineAt(uint64_t address) {
    const uint64_t number = address / kPageBytes;
    RecentPage &recent = recent_[number % recent_.size()];
    if (recent.number != number) [[unlikely]]
      recent = {number, findPage(number)};
    uint32_t &line = pages_[recent.index][address / kLineBytes % kLinesPerPage];
    if (line == 0) [[unlikely]]
      line = newLine();
    return lines_[line];
  }

  [[gnu::noinline]] uint32_t findPage(uint64_t number) {
    const auto [known, isNew] = pageIndices_.try_emplace(number, pages_.size());
    if (isNew)
      pages_.emplace_back();
    return known->second;
  }

  [[gnu::noinline]] uint32_t newLine() {
    lines_.emplace_back();
    return lines_.size() - 1;
  }

  [[gnu::noinline]] void addWide(const replay::Record &record) {
    uint64_t size = record.site->size;
    const auto *bytes = size - 1 < sizeof record.value ? reinterpret_cast<const uint8_t *>(&record.value)
                                                       : reinterpret_cast<const uint8_t *>(record.value);
    if (size == 0)
      std::memcpy(&size, bytes - sizeof size, sizeof size);
    for (uint64_t done = 0, count = 0; done < size; done += count) {
      const uint64_t offset = (record.address + done) % kLineBytes;
      count = std::min(size - done, kLineBytes - offset);
      Line &line = lineAt(record.address + done);
      const uint64_t bits = ~uint64_t{0} >> (kLineBytes - count) << offset;
      if (record.site->kind == SiteKind::Write) {
        line.written |= bits;
      } else if (bits & ~line.written) {
        if ((line.read & bits) && std::memcmp(&line.values[offset], bytes + done, count) != 0)
          line.unsteady |= line.read & bits;
        std::memcpy(&line.values[offset], bytes + done, count);
        line.read |= bits;
      }
    }
  }

  static void append(FootprintBlock &block, uint64_t address, const Line &line) {
    const uint64_t previous = block.bytes.empty() ? 0 : block.lastAddress / kLineBytes;
    if (block.bytes.empty())
      block.firstAddress = address;
    block.lastAddress = address + (kLineBytes - 1);
    const LineHead head{address / kLineBytes - previous, line.written, line.read & ~line.written & ~line.unsteady,
                        line.unsteady & ~line.written};
    std::array<uint8_t, sizeof head + kLineBytes> encoded{};
    std::memcpy(encoded.data(), &head, sizeof head);
    uint8_t *out = encoded.data() + sizeof head;
    if (head.steady == UINT64_MAX)
      out = std::copy_n(line.values.begin(), kLineBytes, out);
    else
      for (uint64_t bits = head.steady; bits != 0; bits &= bits - 1)
        *out++ = line.values[std::countr_zero(bits)];
    block.bytes.insert(block.bytes.end(), encoded.data(), out);
  }

  std::vector<Line> lines_;
  std::vector<Page> pages_;
  tsl::robin_map<uint64_t, uint32_t, PageHash> pageIndices_;
  std::array<RecentPage, 8192> recent_;
};

} // namespace

bool Footprint::add(std::span<const uint8_t> block) {
  uint64_t address = 0;
  while (block.size() >= sizeof(LineHead)) {
    LineHead head{};
    std::memcpy(&head, block.data(), sizeof head);
    const size_t length = sizeof head + std::popcount(head.steady);
    if (block.size() < length)
      return false;
    address += head.distance * kLineBytes;
    const uint8_t *value = block.data() + sizeof head;
    for (uint64_t i = 0; i < kLineBytes && span.overlaps(address, kLineBytes); ++i) {
      const bool isSteady = head.steady >> i & 1;
      const uint8_t byte = isSteady ? *value++ : 0;
      const uint64_t at = address + i - span.address;
      if (at >= span.size)
        continue;
      if (head.written >> i & 1)
        uses[at] = Use::Written;
      else if ((head.unsteady >> i & 1) || (isSteady && uses[at] == Use::Steady && values[at] != byte))
        uses[at] = std::max(uses[at], Use::Unsteady);
      else if (isSteady && uses[at] == Use::None)
        std::tie(uses[at], values[at]) = std::pair(Use::Steady, byte);
    }
    block = block.subspan(length);
  }
  return block.empty();
}

uint64_t takeFootprint(const Trace &trace, size_t epoch, const std::function<void(const FootprintBlock &)> &take,
                       const std::function<void(uint64_t)> &advance) {
  const replay::TraceIndex &index = trace.contents().index();
  const replay::EpochEntry &entry = index.epochs[epoch];
  const auto machine = trace.contents().startReplay(entry);
  const auto shadow = std::make_unique<Shadow>();
  uint64_t stamp = entry.stamp;
  uint64_t reported = entry.epoch.firstTick;
  for (auto batch = machine->nextBatch(); !batch.empty(); batch = machine->nextBatch()) {
    for (const replay::Record &record : batch) {
      if (record.site->kind <= SiteKind::Write)
        shadow->add(record);
      else if (record.site == &replay::kNotices.stamp)
        stamp = record.value;
    }
    if (shadow->isFull())
      shadow->flush(take);
    if (machine->tick() - reported >= kTicksPerReport)
      advance(machine->tick() - std::exchange(reported, machine->tick()));
  }
  shadow->flush(take);
  advance(machine->tick() - reported);
  for (const format::InterruptionDefinition &signal : index.streams.at(entry.epoch.stream).interruptions)
    if (signal.tick <= entry.epoch.endTick)
      stamp = std::max(stamp, signal.stamp);
  return stamp;
}

} // namespace memreel::query
