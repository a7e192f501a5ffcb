// What each byte of a program holds, who last stored and loaded it, and whether that store was read.
#pragma once

#include "analysis/expressions.h"
#include "analysis/waste/byte_tags.h"
#include "analysis/waste/waste_tally.h"

namespace memreel::analysis {

class WasteMemory {
public:
  WasteMemory(WasteTally &tally, uint64_t maxBytes) : tally_(tally), maxBytes_(maxBytes) {}

  /// Call it for each batch, before `see`.
  void extend(const Batch &batch);
  void see(const Batch &batch, size_t begin, size_t end);
  /// What becomes of the stores that were not read.
  struct Fate {
    WasteCause cause;
    uint32_t other = WasteTally::kNoContext;
  };
  /// From one globalAddress up to another. Without a fate, unread stores are not counted as dead.
  void forget(uint64_t first, uint64_t end, std::optional<Fate> fate);
  /// Untraced code may have read an object. A large one is taken to be read from now on, until it is forgotten whole,
  /// since going through it at every call could take longer than the program did.
  void markAsRead(uint64_t first, uint64_t end);
  uint64_t unfollowed() const { return unfollowed_; }

private:
  static constexpr size_t kPageWords = 512;

  /// Of 8 aligned bytes. A mask has a bit for each, and a tag is twice a context, plus one if its waste is counted.
  struct Word {
    uint64_t value = 0; // where it is written or loaded
    uint32_t writers = 0;
    uint32_t readers = 0;
    uint32_t thread = 0; // of `loaded`
    uint8_t written = 0;
    uint8_t loaded = 0; // and not changed since
    uint8_t unread = 0;
    uint8_t heads = 0; // unread bytes at which a store starts
  };
  /// The part of an access that lies in one word.
  struct WordPiece {
    uint64_t value; // in place
    uint8_t mask;
    uint32_t tag;
  };

  /// These return whether the piece is redundant.
  bool load(Word &word, const WordPiece &piece, uint32_t thread);
  bool store(Word &word, uint64_t index, const WordPiece &piece, uint8_t head);
  /// Counts the unread bytes of the mask as dead stores.
  void countDead(Word &word, uint64_t index, uint8_t mask, Fate fate);
  bool isAlwaysRead(uint64_t address) const;
  void seeWide(const Batch &batch, size_t i, uint64_t index, Word *word, uint32_t tag);
  void seeTwoWords(const Touch &touch, const uint8_t *bytes, uint64_t index, Word *words, uint32_t tag,
                   uint32_t thread);
  /// The tag of what a redundant access repeats, and whether that was a store.
  std::pair<uint32_t, bool> precedent(const Word &word, unsigned byte, bool write) const;
  void countRedundant(const Touch &touch, uint32_t tag, std::pair<uint32_t, bool> precedent);
  bool mayGrow() const { return words_.bytes() + tags_.bytes() < maxBytes_; }

  WasteTally &tally_;
  uint64_t maxBytes_;
  uint64_t unfollowed_ = 0;
  Expressions expressions_;
  std::vector<uint32_t> tagOfContext_;
  std::map<uint64_t, uint64_t> alwaysRead_; // from the start of each object to its end
  ByteTags tags_;
  Shadow<Word, kPageWords> words_;
};

} // namespace memreel::analysis
