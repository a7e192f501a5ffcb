#include "query/memory/footprint.h"

#include "scan/walker.h"
#include "support/hash.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <sys/mman.h>
#include <tsl/robin_map.h>

namespace memreel::query {
namespace {

constexpr uint64_t kLineBytes = 64;
constexpr uint64_t kLinesPerPage = 64;
constexpr uint64_t kPageBytes = kLineBytes * kLinesPerPage;
constexpr size_t kMaxLines = 1U << 20;
constexpr size_t kMaxPages = 1U << 17;
constexpr size_t kGroup = 128;
/// The most lines, or pages, that one group of accesses can add.
constexpr size_t kSpare = kGroup * (format::kRangePieceBytes / kLineBytes + 1);
/// Only a length that no buffer has is cut by this, which keeps a group within its spare lines.
constexpr uint64_t kMostUnseenBytes = 64 * format::kRangePieceBytes / 2;
constexpr size_t kBlockBytes = 48U << 10;
constexpr uint64_t kTicksPerReport = 1U << 20;

/// As it stands in a block, before the values of its steady bytes. Masks have a bit for each byte.
struct LineHead {
  uint64_t distance; // in lines, from the one before it or else from zero
  uint64_t written;
  uint64_t steady;
  uint64_t unsteady;
};

struct alignas(32) Line {
  uint64_t written;
  uint64_t read;
  uint64_t unsteady;
};

/// Zeros that take memory only where they are touched.
template <class Item>
class ZeroedArray {
public:
  ZeroedArray(size_t count, bool inHugePages)
      : bytes_(count * sizeof(Item)),
        items_(static_cast<Item *>(
            mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    if (items_ == MAP_FAILED)
      throw std::bad_alloc();
    if (inHugePages)
      madvise(items_, bytes_, MADV_HUGEPAGE);
  }
  ZeroedArray(const ZeroedArray &) = delete;
  ZeroedArray &operator=(const ZeroedArray &) = delete;
  ~ZeroedArray() { munmap(items_, bytes_); }

  Item &operator[](size_t index) const { return items_[index]; }
  void clear(size_t count) { std::fill_n(items_, count, Item{}); }

private:
  size_t bytes_;
  Item *items_;
};

/// What an epoch has done to memory so far.
class FootprintShadow {
public:
  explicit FootprintShadow(bool forLongEpoch)
      : lines_(kMaxLines + kSpare, forLongEpoch), values_((kMaxLines + kSpare + 1) * kLineBytes, forLongEpoch),
        pages_(kMaxPages + kSpare, forLongEpoch) {}

  /// At most kGroup accesses. Finding all their lines first lets the cache misses overlap.
  void add(std::span<const replay::Record *const> accesses) {
    std::array<uint32_t *, kGroup> slots;
    for (size_t i = 0; i < accesses.size(); ++i) {
      slots[i] = &slotOf(accesses[i]->address);
      __builtin_prefetch(slots[i]);
    }
    std::array<uint32_t, kGroup> lines;
    for (size_t i = 0; i < accesses.size(); ++i) {
      lines[i] = lineIn(*slots[i]);
      __builtin_prefetch(&lines_[lines[i]]);
      __builtin_prefetch(&values_[lines[i] * kLineBytes]);
    }
    for (size_t i = 0; i < accesses.size(); ++i)
      add(*accesses[i], lines[i]);
  }

  void addWritten(const Span &span) {
    for (uint64_t at = span.address; at - span.address < span.size; ++at)
      lines_[lineIn(slotOf(at))].written |= uint64_t{1} << at % kLineBytes;
  }

  bool isFull() const { return lineCount_ > kMaxLines || pageIndices_.size() > kMaxPages; }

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
          append(block, page * kPageBytes + i * kLineBytes, line);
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
    lines_.clear(std::exchange(lineCount_, 1));
    pages_.clear(pageIndices_.size());
    pageIndices_.clear();
    recent_.fill({});
  }

  uint32_t &slotOf(uint64_t address) {
    const uint64_t number = address / kPageBytes;
    RecentPage &recent = recent_[number % recent_.size()];
    if (recent.number != number) [[unlikely]]
      recent = {number, findPage(number)};
    return pages_[recent.index][address / kLineBytes % kLinesPerPage];
  }

  uint32_t lineIn(uint32_t &slot) {
    if (slot == 0) [[unlikely]]
      slot = lineCount_++;
    return slot;
  }

  [[gnu::noinline]] uint32_t findPage(uint64_t number) {
    return pageIndices_.try_emplace(number, pageIndices_.size()).first->second;
  }

  void add(const replay::Record &record, uint32_t index) {
    const uint64_t size = record.site->size;
    const uint64_t offset = record.address % kLineBytes;
    if (size - 1 >= sizeof record.value || offset + size > kLineBytes) [[unlikely]]
      return addWide(record);
    // Whether it reads or writes is hard to predict, so one path serves both. Written bytes' values are never used.
    Line &line = lines_[index];
    const uint64_t bits = ((uint64_t{1} << size) - 1) << offset;
    const uint64_t ifWrite = -static_cast<uint64_t>(record.site->kind == SiteKind::Write);
    uint8_t *value = &values_[index * kLineBytes + offset];
    uint64_t held = 0;
    std::memcpy(&held, value, sizeof held);
    const uint64_t difference = (held ^ record.value) & ~uint64_t{0} >> (64 - 8 * size);
    const uint64_t open = bits & ~line.written & ~ifWrite;
    if ((open != 0) & (difference != 0)) [[unlikely]] {
      line.unsteady |= line.read & bits;
      held ^= difference;
      std::memcpy(value, &held, sizeof held);
    }
    line.written |= bits & ifWrite;
    line.read |= open;
  }

  [[gnu::noinline]] void addWide(const replay::Record &record) {
    const uint8_t *bytes = record.bytes().data();
    const uint64_t size = record.bytes().size();
    for (uint64_t done = 0, count = 0; done < size; done += count) {
      const uint64_t offset = (record.address + done) % kLineBytes;
      count = std::min(size - done, kLineBytes - offset);
      const uint32_t index = lineIn(slotOf(record.address + done));
      Line &line = lines_[index];
      uint8_t *value = &values_[index * kLineBytes + offset];
      const uint64_t bits = ~uint64_t{0} >> (kLineBytes - count) << offset;
      if (record.site->kind == SiteKind::Write) {
        line.written |= bits;
      } else if (bits & ~line.written) {
        if ((line.read & bits) && std::memcmp(value, bytes + done, count) != 0)
          line.unsteady |= line.read & bits;
        std::memcpy(value, bytes + done, count);
        line.read |= bits;
      }
    }
  }

  void append(FootprintBlock &block, uint64_t address, uint32_t index) const {
    const Line &line = lines_[index];
    const uint8_t *values = &values_[index * kLineBytes];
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
      out = std::copy_n(values, kLineBytes, out);
    else
      for (uint64_t bits = head.steady; bits != 0; bits &= bits - 1)
        *out++ = values[std::countr_zero(bits)];
    block.bytes.insert(block.bytes.end(), encoded.data(), out);
  }

  ZeroedArray<Line> lines_;
  ZeroedArray<uint8_t> values_; // with room to take a whole word at the last byte
  ZeroedArray<Page> pages_;
  uint32_t lineCount_ = 1;
  tsl::robin_map<uint64_t, uint32_t, support::NumberHash> pageIndices_;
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
        uses[at] = ByteUse::Written;
      else if ((head.unsteady >> i & 1) || (isSteady && uses[at] == ByteUse::Steady && values[at] != byte))
        uses[at] = std::max(uses[at], ByteUse::Unsteady);
      else if (isSteady && uses[at] == ByteUse::None)
        std::tie(uses[at], values[at]) = std::pair(ByteUse::Steady, byte);
    }
    block = block.subspan(length);
  }
  return block.empty();
}

std::optional<uint64_t> takeFootprint(const scan::Replayer &replayer, size_t epoch,
                                      const std::function<void(const FootprintBlock &)> &take,
                                      const std::function<void(uint64_t)> &advance) {
  const replay::EpochEntry &entry = replayer.trace().contents().index().epochs[epoch];
  const auto shadow = std::make_unique<FootprintShadow>(replay::isWorthHugePages(entry));
  scan::Walker walker(replayer, epoch);
  uint64_t reported = entry.epoch.firstTick;
  for (scan::Event event; (event = walker.advance()) != scan::Event::EpochEnd;) {
    if (event != scan::Event::Tick)
      continue;
    std::array<const replay::Record *, kGroup> accesses;
    size_t count = 0;
    const auto addUnseen = [&](uint64_t address, uint64_t size) {
      shadow->addWritten(footprintOfUnseenWrites({0, address, std::clamp<uint64_t>(size, 1, kMostUnseenBytes)}));
    };
    const replay::Record *first = walker.nextRecord();
    walker.takeTicks(kGroup, [&](const replay::Record &record) { accesses[count++] = &record; });
    for (const replay::Record &record : std::span(first, walker.instant().tick + 1 - walker.tickOf(*first))) {
      if (record.site->callee) [[unlikely]]
        forEachUnseenWrite(record, addUnseen);
    }
    shadow->add(std::span(accesses).first(count));
    if (shadow->isFull())
      shadow->flush(take);
    if (const uint64_t tick = walker.instant().tick; tick - reported >= kTicksPerReport)
      advance(tick - std::exchange(reported, tick));
  }
  shadow->flush(take);
  advance(entry.epoch.endTick - reported);
  return walker.failure() ? std::nullopt : std::optional(walker.stamp());
}

} // namespace memreel::query
