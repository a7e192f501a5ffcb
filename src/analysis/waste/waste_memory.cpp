#include "analysis/waste/waste_memory.h"

#include "analysis/modern_cpu.h"

#include <bit>
#include <cstring>

namespace memreel::analysis {
namespace {

constexpr unsigned kWordShift = 3;
constexpr unsigned kWordBytes = 8;

/// For each mask, all the bits of its bytes.
constexpr auto kBitsOf = [] {
  std::array<uint64_t, 256> bits{};
  for (unsigned mask = 0; mask < bits.size(); ++mask)
    for (unsigned byte = 0; byte < kWordBytes; ++byte)
      bits[mask] |= mask >> byte & 1 ? uint64_t{0xff} << 8 * byte : 0;
  return bits;
}();

/// Not every x86 has an instruction for this.
constexpr auto kCountOf = [] {
  std::array<uint8_t, 256> counts{};
  for (unsigned mask = 0; mask < counts.size(); ++mask)
    counts[mask] = std::popcount(mask);
  return counts;
}();

uint8_t maskOf(unsigned offset, unsigned size) { return ((1U << size) - 1) << offset; }

/// The bytes of a word that lie from one address up to another. Some must.
uint8_t bytesOfWord(uint64_t index, uint64_t first, uint64_t end) {
  const uint64_t start = index << kWordShift;
  return bitsBetween(std::max(first, start) - start, std::min<uint64_t>(end - start, kWordBytes));
}

} // namespace

[[gnu::always_inline]] inline bool WasteMemory::load(Word &word, const WordPiece &piece, uint32_t thread) {
  const uint8_t mask = piece.mask;
  const uint64_t change = (word.value ^ piece.value) & kBitsOf[mask];
  uint8_t loaded = word.thread == thread ? word.loaded : 0;
  // Code that is not traced wrote here.
  if (change & kBitsOf[word.written | word.loaded]) [[unlikely]] {
    word.written &= ~mask;
    loaded &= ~mask;
  }
  word.value ^= change;
  word.thread = thread;
  word.loaded = loaded | mask;
  word.unread &= ~mask;
  word.heads &= ~mask;
  tags_.set(word.readers, mask, loaded, piece.tag);
  return (loaded & mask) == mask;
}

[[gnu::always_inline]] inline bool WasteMemory::store(Word &word, uint64_t index, const WordPiece &piece,
                                                      uint8_t head) {
  const uint8_t mask = piece.mask;
  const uint64_t change = (word.value ^ piece.value) & kBitsOf[mask];
  const bool silent = change == 0 && ((word.written | word.loaded) & mask) == mask;
  if (word.unread & mask)
    countDead(word, index, mask, {WasteCause::Overwritten, piece.tag / 2});
  word.value ^= change;
  word.loaded &= silent ? 0xff : ~mask;
  tags_.set(word.writers, mask, word.written, piece.tag);
  word.written |= mask;
  if (piece.tag & 1) {
    word.unread |= mask;
    word.heads |= head;
  }
  return silent;
}

bool WasteMemory::isAlwaysRead(uint64_t address) const {
  const auto after = alwaysRead_.upper_bound(address);
  return after != alwaysRead_.begin() && address < std::prev(after)->second;
}

void WasteMemory::markAsRead(uint64_t first, uint64_t end) {
  if (end - first > kPageWords * kWordBytes) {
    alwaysRead_[first] = end;
    return;
  }
  words_.forRange(first >> kWordShift, (end + kWordBytes - 1) >> kWordShift, [&](uint64_t index, Word &word) {
    const uint8_t mask = bytesOfWord(index, first, end);
    word.unread &= ~mask;
    word.heads &= ~mask;
  });
}

void WasteMemory::countDead(Word &word, uint64_t index, uint8_t mask, Fate fate) {
  const bool isRead = !alwaysRead_.empty() && isAlwaysRead((index << kWordShift) + std::countr_zero(mask));
  for (uint8_t left = isRead ? 0 : word.unread & mask; left != 0;) {
    const uint32_t tag = tags_.get(word.writers, std::countr_zero(left));
    const uint8_t dead = left & tags_.bytesWith(word.writers, tag);
    tally_.of(WasteKind::DeadStore, fate.cause, tag / 2, fate.other) += {kCountOf[dead & word.heads], kCountOf[dead]};
    left &= ~dead;
  }
  word.unread &= ~mask;
  word.heads &= ~mask;
}

inline std::pair<uint32_t, bool> WasteMemory::precedent(const Word &word, unsigned byte, bool write) const {
  const bool stored = write && (word.written >> byte & 1);
  return {tags_.get(stored ? word.writers : word.readers, byte), stored};
}

inline void WasteMemory::countRedundant(const Touch &touch, uint32_t tag, std::pair<uint32_t, bool> precedent) {
  if (tag & 1)
    tally_.of(touch.write ? WasteKind::SilentStore : WasteKind::RepeatedLoad,
              precedent.second ? WasteCause::Stored : WasteCause::Loaded, tag / 2, precedent.first / 2) +=
        {1, touch.size};
}

/// What `seeWide` does, for the most common of wide accesses.
[[gnu::always_inline]] inline void WasteMemory::seeTwoWords(const Touch &touch, const uint8_t *bytes, uint64_t index,
                                                            Word *words, uint32_t tag, uint32_t thread) {
  std::array<uint64_t, 2> values;
  std::memcpy(values.data(), bytes, sizeof values);
  const WordPiece low{values[0], 0xff, tag};
  const WordPiece high{values[1], 0xff, tag};
  const auto before = precedent(words[0], 0, touch.write);
  bool redundant = touch.write ? store(words[0], index, low, 1) : load(words[0], low, thread);
  redundant &= touch.write ? store(words[1], index + 1, high, 0) : load(words[1], high, thread);
  if (redundant)
    countRedundant(touch, tag, before);
}

void WasteMemory::extend(const Batch &batch) {
  expressions_.extend(batch);
  tally_.extend(batch.contextCount);
  for (uint32_t context = tagOfContext_.size(); context < batch.contextCount; ++context) {
    // An atomic access is there for the sake of what other threads might do.
    tagOfContext_.push_back(2 * expressions_.of(context) + !(*batch.contexts)[context].site->atomic);
  }
}

void WasteMemory::see(const Batch &batch, size_t begin, size_t end) {
  const uint32_t *tags = tagOfContext_.data();
  const Touch *touches = batch.touches.data();
  const uint64_t *values = batch.values;
  const uint32_t thread = batch.thread;
  auto seeOne = [=, this, &batch](size_t i, uint64_t index, Word *word) __attribute__((always_inline)) {
    const Touch touch = touches[i];
    uint32_t tag = tags[touch.context];
    if (touch.counted) [[likely]]
      tally_.addAccess(touch);
    else
      tag &= ~1U;
    const unsigned offset = touch.address % kWordBytes;
    if (touch.size == 2 * kWordBytes && offset == 0 && word && (index + 1) % kPageWords != 0)
      return seeTwoWords(touch, batch.wideValues + values[i], index, word, tag, thread);
    if (offset + touch.size > kWordBytes || !word)
      return seeWide(batch, i, index, word, tag);
    const WordPiece piece{values[i] << 8 * offset, maskOf(offset, touch.size), tag};
    if (touch.write) {
      if (const auto before = precedent(*word, offset, true); store(*word, index, piece, 1U << offset))
        countRedundant(touch, tag, before);
    } else if (const auto before = precedent(*word, offset, false); load(*word, piece, thread)) {
      countRedundant(touch, tag, before);
    }
  };
  runOnModernCpu([&] { words_.forTouches(batch, begin, end, kWordShift, [this] { return mayGrow(); }, seeOne); });
}

void WasteMemory::seeWide(const Batch &batch, size_t i, uint64_t index, Word *word, uint32_t tag) {
  const Touch &touch = batch.touches[i];
  unsigned offset = touch.address % kWordBytes;
  const auto before = word ? precedent(*word, offset, touch.write) : std::pair(0U, false);
  uint8_t head = 1U << offset;
  bool redundant = true;
  bool followed = true;
  for (std::span<const uint8_t> bytes = batch.value(i);; offset = head = 0) {
    const size_t size = std::min<size_t>(bytes.size(), kWordBytes - offset);
    if (word) {
      uint64_t value = 0;
      if (size == kWordBytes)
        std::memcpy(&value, bytes.data(), kWordBytes);
      else
        std::memcpy(&value, bytes.data(), size);
      const WordPiece piece{value << 8 * offset, maskOf(offset, size), tag};
      redundant &= touch.write ? store(*word, index, piece, head) : load(*word, piece, batch.thread);
    } else {
      followed = false;
    }
    bytes = bytes.subspan(size);
    if (bytes.empty())
      break;
    word = ++index % kPageWords == 0 ? words_.at(index, mayGrow()) : word ? word + 1 : nullptr;
  }
  if (!followed)
    unfollowed_ += touch.counted;
  else if (redundant)
    countRedundant(touch, tag, before);
}

void WasteMemory::forget(uint64_t first, uint64_t end, std::optional<Fate> fate) {
  auto forgetBytes = [&](uint64_t index, Word &word) {
    if ((word.written | word.loaded | word.writers | word.readers) == 0)
      return;
    const uint8_t mask = bytesOfWord(index, first, end);
    if (fate && word.unread)
      countDead(word, index, mask, *fate);
    for (uint8_t *bytes : {&word.written, &word.loaded, &word.unread, &word.heads})
      *bytes &= ~mask;
    if (word.written == 0)
      tags_.clear(word.writers);
    if (word.loaded == 0)
      tags_.clear(word.readers);
  };
  if (first >= end)
    return;
  const uint64_t firstWhole = (first + kWordBytes - 1) >> kWordShift;
  const uint64_t endWhole = end >> kWordShift;
  words_.forRange(first >> kWordShift, firstWhole, forgetBytes);
  words_.release(firstWhole, endWhole, forgetBytes);
  words_.forRange(endWhole, endWhole + (end % kWordBytes != 0), forgetBytes);
  for (auto object = alwaysRead_.lower_bound(first); object != alwaysRead_.end() && object->second <= end;)
    object = alwaysRead_.erase(object);
}

} // namespace memreel::analysis
