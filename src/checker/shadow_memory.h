// The shadow of one process's memory. Bytes that nothing has been said about are initialised and point nowhere.
#pragma once

#include "checker/shadow.h"

#include <array>
#include <cstdlib>

namespace memreel::checker {

class ShadowMemory {
public:
  struct Word : Shadow {
    /// What traced code last stored or loaded. If a load finds another value, untraced code has written it.
    uint64_t value = 0;

    /// Takes the bits of `part` that `mask` picks. What is left of a pointer is none.
    void merge(const Word &part, uint64_t mask) {
      tag = part.undefined & mask ? part.tag : undefined & ~mask ? tag : 0;
      undefined = (undefined & ~mask) | (part.undefined & mask);
      value = (value & ~mask) | (part.value & mask);
    }
  };
  /// Told of each word with a pointer's tag that is about to be overwritten or visited.
  using PointerVisitor = std::function<void(Tag)>;

  ShadowMemory();
  ShadowMemory(const ShadowMemory &) = delete;
  ShadowMemory &operator=(const ShadowMemory &) = delete;
  ~ShadowMemory();

  /// The aligned word that holds the byte.
  Word &at(uint64_t address) {
    const Table *table = tables_[address >> kTableShift & (kTables - 1)];
    const Entry entry = table ? (*table)[address >> kPageShift & (kPagesInTable - 1)] : kDefined;
    Page *page = isPage(entry) ? reinterpret_cast<Page *>(entry) : materialize(address);
    return (*page)[address / 8 % kWordsInPage];
  }

  /// If the range lies in one page: what to add to three times an aligned address in it to get the address of its word.
  /// Else zero. Such words stay within this object's memory for as long as that lives.
  uint64_t biasOf(uint64_t first, uint64_t end) {
    const bool isInOnePage = first < end && first / kPageBytes == (end - 1) / kPageBytes;
    return isInOnePage ? reinterpret_cast<uintptr_t>(&at(first)) - first / 8 * sizeof(Word) : 0;
  }

  /// Gives the bytes an origin, or makes them initialised if that is zero. Whatever they held is forgotten.
  void fill(uint64_t address, uint64_t size, Tag origin, const PointerVisitor *lost = nullptr);
  /// Untraced code has written the bytes, so they are initialised. Their old values stay for the search for leaks.
  void overwrite(uint64_t address, uint64_t size, const PointerVisitor &lost);
  /// Makes the bytes initialised, and leaves their pointers alone.
  void define(uint64_t address, uint64_t size, const PointerVisitor *visit = nullptr);
  /// Gives the tag that uninitialised bits get where they are copied to.
  using Retagger = std::function<Tag(Tag)>;
  /// The ranges may overlap.
  void copy(uint64_t to, uint64_t from, uint64_t size, const PointerVisitor *lost = nullptr,
            const Retagger *retag = nullptr);
  void clear();

  struct UndefinedByte {
    uint64_t address;
    Tag origin;
  };
  std::optional<UndefinedByte> firstUndefined(uint64_t address, uint64_t size);

  /// Calls `visit(address, word)` for the words in a range that may hold a value.
  template <class Visit>
  void forEachWord(uint64_t address, uint64_t size, const Visit &visit) {
    forEachPage(address, size, [&](Entry &entry, uint64_t first, uint64_t bytes) {
      if (isPage(entry))
        for (uint64_t word = first & ~7ULL; word < first + bytes; word += 8)
          visit(word, (*reinterpret_cast<Page *>(entry))[word / 8 % kWordsInPage]);
    });
  }
  static constexpr uint64_t kAddressSpace = 1ULL << 48;

  // For compiled code, which does what `at` does.
  const void *tables() const { return static_cast<const void *>(tables_); }
  static constexpr unsigned kPageShift = 12;
  static constexpr unsigned kTableShift = 30;
  static constexpr uint64_t kPageBytes = 1U << kPageShift;
  static constexpr size_t kWordsInPage = kPageBytes / 8;
  static constexpr size_t kPagesInTable = 1U << (kTableShift - kPageShift);
  static constexpr size_t kTables = kAddressSpace >> kTableShift;

private:
  using Page = std::array<Word, kWordsInPage>;
  /// A Page's address, or else the origin that all of the page's bytes have, which is far larger.
  using Entry = uint64_t;
  static constexpr Entry kDefined = 0;
  static bool isPage(Entry entry) { return entry - 1 < origin::kVariable - 1; }
  using Table = std::array<Entry, kPagesInTable>;

  Entry &entryAt(uint64_t address);
  Page *materialize(uint64_t address);
  void copyWithinPages(uint64_t to, uint64_t from, uint64_t size, const PointerVisitor *lost, const Retagger *retag);

  /// Calls `visit(entry, first, bytes)` for each page of a range, but for those of tables that do not exist.
  template <class Visit>
  void forEachPage(uint64_t address, uint64_t size, const Visit &visit) {
    address %= kAddressSpace;
    for (const uint64_t end = address + std::min(size, kAddressSpace - address); address < end;) {
      Table *table = tables_[address >> kTableShift];
      const uint64_t next = std::min<uint64_t>(end, (address | ((1ULL << (table ? kPageShift : kTableShift)) - 1)) + 1);
      if (table)
        visit((*table)[address >> kPageShift & (kPagesInTable - 1)], address, next - address);
      address = next;
    }
  }
  /// Calls `change(word, mask)` for the words of a range within one page, with the bits of each that lie in it.
  template <class Change>
  void changeWords(uint64_t first, uint64_t bytes, const Change &change);

  Table **tables_; // these and the tables come from calloc, so that they take memory only where they are touched
  std::vector<uint32_t> usedTables_;
  std::vector<std::unique_ptr<Page>> sparePages_;
};

} // namespace memreel::checker
