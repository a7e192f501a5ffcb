#include "checker/shadow_memory.h"

#include <new>
#include <utility>

namespace memreel::checker {
namespace {

using Word = ShadowMemory::Word;

template <class Type>
Type *allocateZeroed(size_t count) {
  void *memory = std::calloc(count, sizeof(Type)); // NOLINT(bugprone-sizeof-expression)
  if (!memory)
    throw std::bad_alloc();
  return static_cast<Type *>(memory);
}

void tellIfPointer(const Word &word, const ShadowMemory::PointerVisitor *visit) {
  if (visit && isPointer(word.tag))
    (*visit)(word.tag);
}

} // namespace

ShadowMemory::ShadowMemory() : tables_(allocateZeroed<Table *>(kTables)) {}

ShadowMemory::~ShadowMemory() {
  clear();
  std::free(static_cast<void *>(tables_));
}

void ShadowMemory::clear() {
  for (const uint32_t index : std::exchange(usedTables_, {})) {
    for (const Entry entry : *tables_[index])
      if (isPage(entry))
        sparePages_.emplace_back(reinterpret_cast<Page *>(entry));
    std::free(std::exchange(tables_[index], nullptr));
  }
}

ShadowMemory::Entry &ShadowMemory::entryAt(uint64_t address) {
  const uint32_t index = address >> kTableShift & (kTables - 1);
  if (!tables_[index]) {
    tables_[index] = allocateZeroed<Table>(1);
    usedTables_.push_back(index);
  }
  return (*tables_[index])[address >> kPageShift & (kPagesInTable - 1)];
}

ShadowMemory::Page *ShadowMemory::materialize(uint64_t address) {
  Entry &entry = entryAt(address);
  if (sparePages_.empty())
    sparePages_.push_back(std::make_unique_for_overwrite<Page>());
  Page *page = sparePages_.back().release();
  sparePages_.pop_back();
  page->fill({{entry != kDefined ? ~0ULL : 0, entry}});
  entry = reinterpret_cast<Entry>(page);
  return page;
}

template <class Change>
void ShadowMemory::changeWords(uint64_t first, uint64_t bytes, const Change &change) {
  Word *word = &at(first);
  if (const uint64_t skipped = first % 8; skipped != 0) {
    const uint64_t taken = std::min(bytes, 8 - skipped);
    change(*word++, lowBytes(taken) << 8 * skipped);
    bytes -= taken;
  }
  for (; bytes >= 8; bytes -= 8)
    change(*word++, ~0ULL);
  if (bytes > 0)
    change(*word, lowBytes(bytes));
}

void ShadowMemory::fill(uint64_t address, uint64_t size, Tag origin, const PointerVisitor *lost) {
  if (size == 0)
    return;
  if (origin != 0)
    for (uint64_t table = address >> kTableShift; table <= (address + size - 1) >> kTableShift && table < kTables;
         ++table)
      entryAt(table << kTableShift);
  const Word filler{{origin != 0 ? ~0ULL : 0, origin}};
  forEachPage(address, size, [&](Entry &entry, uint64_t first, uint64_t bytes) {
    if (bytes < kPageBytes && entry != origin) {
      changeWords(first, bytes, [&](Word &word, uint64_t mask) {
        tellIfPointer(word, lost);
        word.merge(filler, mask);
      });
      return;
    }
    if (isPage(entry)) {
      const Page *page = sparePages_.emplace_back(reinterpret_cast<Page *>(entry)).get();
      for (const Word &word : lost ? std::span<const Word>(*page) : std::span<const Word>())
        tellIfPointer(word, lost);
    }
    if (entry != origin) // a write would make a page of the table take memory
      entry = origin;
  });
}

void ShadowMemory::overwrite(uint64_t address, uint64_t size, const PointerVisitor &lost) {
  define(address, size);
  forEachWord(address, size, [&](uint64_t, Word &word) {
    tellIfPointer(word, &lost);
    word.tag = word.undefined != 0 ? word.tag : 0;
    word.value |= 1ULL << 63; // no pointer has this bit, so the next load takes the word as new
  });
}

void ShadowMemory::define(uint64_t address, uint64_t size, const PointerVisitor *visit) {
  forEachPage(address, size, [&](Entry &entry, uint64_t first, uint64_t bytes) {
    if (entry == kDefined)
      return;
    if (bytes == kPageBytes && !isPage(entry)) {
      entry = kDefined;
      return;
    }
    changeWords(first, bytes, [&](Word &word, uint64_t mask) {
      tellIfPointer(word, visit);
      if (word.undefined != 0 && (word.undefined & ~mask) == 0)
        word.tag = 0;
      word.undefined &= ~mask;
    });
  });
}

void ShadowMemory::copyWithinPages(uint64_t to, uint64_t from, uint64_t size, const PointerVisitor *lost,
                                   const Retagger *retag) {
  const Entry entry = entryAt(from);
  if (!isPage(entry))
    return fill(to, size, entry != kDefined && retag ? (*retag)(entry) : entry, lost);
  const Word *source = &at(from);
  const size_t sourceWords = (from % 8 + size + 7) / 8;
  // A word of zeros on either side lets each target word be cut from two neighbours.
  static thread_local std::array<Word, kWordsInPage + 2> saved;
  saved[0] = saved[sourceWords + 1] = {};
  std::copy_n(source, sourceWords, saved.begin() + 1);
  const unsigned shift = 8 * ((from - to) % 8);
  const Word *low = saved.data() + (from % 8 >= to % 8);
  changeWords(to, size, [&](Word &word, uint64_t mask) {
    Word part = *low++;
    if (shift != 0) {
      const uint64_t lower = part.undefined >> shift;
      part = {{lower | low->undefined << (64 - shift), lower & mask ? part.tag : low->tag},
              part.value >> shift | low->value << (64 - shift)};
    }
    if ((part.undefined & mask) != 0 && retag)
      part.tag = (*retag)(part.tag);
    if (word.tag != part.tag)
      tellIfPointer(word, lost);
    if (shift == 0 && mask == ~0ULL)
      word = part;
    else
      word.merge(part, mask);
  });
}

void ShadowMemory::copy(uint64_t to, uint64_t from, uint64_t size, const PointerVisitor *lost, const Retagger *retag) {
  const bool goesBackwards = to - from < size;
  for (uint64_t left = size; left > 0;) {
    const auto roomAt = [&](uint64_t start) {
      return goesBackwards ? (start + left - 1) % kPageBytes + 1 : kPageBytes - (start + size - left) % kPageBytes;
    };
    const uint64_t bytes = std::min({left, roomAt(to), roomAt(from)});
    const uint64_t offset = goesBackwards ? left - bytes : size - left;
    copyWithinPages(to + offset, from + offset, bytes, lost, retag);
    left -= bytes;
  }
}

std::optional<ShadowMemory::UndefinedByte> ShadowMemory::firstUndefined(uint64_t address, uint64_t size) {
  std::optional<UndefinedByte> found;
  forEachPage(address, size, [&](Entry entry, uint64_t first, uint64_t bytes) {
    if (found || entry == kDefined)
      return;
    uint64_t wordAddress = first & ~7ULL;
    changeWords(first, bytes, [&](const Word &word, uint64_t mask) {
      if (!found && (word.undefined & mask))
        found = {wordAddress + std::countr_zero(word.undefined & mask) / 8, word.tag};
      wordAddress += 8;
    });
  });
  return found;
}

} // namespace memreel::checker
